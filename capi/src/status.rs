//! How a call ends: with a code, and a message for the thread that made it.

use std::{
    any::Any,
    cell::RefCell,
    ffi::{CString, c_char},
    fmt::Display,
    panic::{self, AssertUnwindSafe},
};

use tierra_addons::animator::AnimatorError;
use tierra_assets::ImportError;
use tierra_core::{
    ClipError, EntityError, PlayError, PrefabError, QueryError, Refusal, RegistryError, SaveError,
    SnapshotError, TimeError, jobs::with_standard_floats,
};

/// What every call that can fail returns. `tierra_last_error` says more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum TierraStatus {
    /// It worked.
    TierraOk = 0,
    /// A pointer is null or misaligned, text is not UTF-8, or a value makes no sense.
    TierraErrorArgument = 1,
    /// An id is zero, or names nothing of its kind that exists now.
    TierraErrorStale = 2,
    /// Another call is using what an id names: on another thread, or around this callback.
    TierraErrorBusy = 3,
    /// There is no such name, component or index.
    TierraErrorNotFound = 4,
    /// The result needs a longer array, and `*count` says how long.
    TierraErrorCapacity = 5,
    /// A file could not be read, written or understood.
    TierraErrorFile = 6,
    /// The call did its work but for one part, such as writing a transform that is not finite.
    TierraErrorRefused = 7,
    /// There are too many of something.
    TierraErrorLimit = 8,
    /// A fault of the engine. The call may be half done.
    TierraErrorInternal = 9,
}

use TierraStatus::*;

pub(crate) struct Failure(pub TierraStatus, pub String);

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) fn fail<T>(status: TierraStatus, message: impl Display) -> Outcome<T> {
    Err(Failure(status, message.to_string()))
}

macro_rules! failures {
    ($($error:ty => $status:expr,)*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                let status: fn(&$error) -> TierraStatus = $status;
                Failure(status(&error), error.to_string())
            }
        }
    )*};
}

failures! {
    AnimatorError => |error| match error {
        AnimatorError::Unknown { .. } => TierraErrorNotFound,
        _ => TierraErrorArgument,
    },
    ClipError => |_| TierraErrorArgument,
    EntityError => |error| match error {
        EntityError::Despawned(_) => TierraErrorStale,
        EntityError::TooMany(_) => TierraErrorLimit,
        _ => TierraErrorArgument,
    },
    ImportError => |_| TierraErrorFile,
    PlayError => |error| match error {
        PlayError::Ended(_) | PlayError::Entity(EntityError::Despawned(_)) => TierraErrorStale,
        _ => TierraErrorArgument,
    },
    PrefabError => |error| match error {
        PrefabError::MissingClip { .. } | PrefabError::MissingName { .. } => TierraErrorNotFound,
        _ => TierraErrorArgument,
    },
    QueryError => |_| TierraErrorArgument,
    Refusal => |_| TierraErrorRefused,
    RegistryError => |error| match error {
        RegistryError::TooLarge(_) | RegistryError::TooManyNames(_) => TierraErrorLimit,
        _ => TierraErrorArgument,
    },
    SaveError => |_| TierraErrorFile,
    SnapshotError => |_| TierraErrorArgument,
    TimeError => |_| TierraErrorArgument,
}

const MESSAGE_BYTES: usize = 2048;

thread_local! {
    // It has no destructor, so that an exit handler still finds it.
    static MESSAGE: RefCell<[u8; MESSAGE_BYTES]> = const { RefCell::new([0; MESSAGE_BYTES]) };
}

/// Runs the body of an exported function, which no panic leaves.
pub(crate) fn call(body: impl FnOnce() -> Outcome) -> TierraStatus {
    match panic::catch_unwind(AssertUnwindSafe(|| with_standard_floats(body))) {
        Ok(Ok(())) => TierraOk,
        Ok(Err(failure)) => report(failure),
        Err(panic) => report(Failure(TierraErrorInternal, text_of(&*panic).into())),
    }
}

fn text_of(panic: &dyn Any) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or(panic.downcast_ref().copied()).unwrap_or("a panic")
}

#[cold]
fn report(Failure(status, message): Failure) -> TierraStatus {
    let message = message.replace('\0', "\\0");
    let len = message.floor_char_boundary(MESSAGE_BYTES - 1);
    MESSAGE.with_borrow_mut(|kept| {
        kept[..len].copy_from_slice(&message.as_bytes()[..len]);
        kept[len] = 0;
    });
    status
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("it has no NUL")
}

/// Why this thread's last failed call failed, in UTF-8. It lasts until its next one, and is never null.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_last_error() -> *const c_char {
    MESSAGE.with(|kept| kept.as_ptr().cast_const().cast())
}
