macro_rules! keys {
    ($($key:ident $(= $name:literal)?),* $(,)?) => {
        /// A key, named for its place on a US keyboard as in the W3C's list of key codes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum Key {
            $(#[doc = concat!("`", keys!(@name $key $($name)?), "`")] $key,)*
        }

        impl Key {
            /// What a [`KeyEvent`](super::KeyEvent) and a trigger call it: `R`, `1`, `Space`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Key::$key => keys!(@name $key $($name)?),)*
                }
            }

            /// The key that winit calls `code`.
            #[cfg(feature = "winit")]
            pub fn from_winit(code: winit::keyboard::KeyCode) -> Option<Self> {
                match code {
                    $(winit::keyboard::KeyCode::$key => Some(Key::$key),)*
                    _ => None,
                }
            }
        }
    };
    (@name $key:ident) => { stringify!($key) };
    (@name $key:ident $name:literal) => { $name };
}

keys! {
    KeyA = "A", KeyB = "B", KeyC = "C", KeyD = "D", KeyE = "E", KeyF = "F", KeyG = "G",
    KeyH = "H", KeyI = "I", KeyJ = "J", KeyK = "K", KeyL = "L", KeyM = "M", KeyN = "N",
    KeyO = "O", KeyP = "P", KeyQ = "Q", KeyR = "R", KeyS = "S", KeyT = "T", KeyU = "U",
    KeyV = "V", KeyW = "W", KeyX = "X", KeyY = "Y", KeyZ = "Z", Digit0 = "0", Digit1 = "1",
    Digit2 = "2", Digit3 = "3", Digit4 = "4", Digit5 = "5", Digit6 = "6", Digit7 = "7",
    Digit8 = "8", Digit9 = "9", Backquote, Backslash, BracketLeft, BracketRight, Comma, Equal,
    IntlBackslash, IntlRo, IntlYen, Minus, Period, Quote, Semicolon, Slash, AltLeft, AltRight,
    Backspace, CapsLock, ContextMenu, ControlLeft, ControlRight, Enter, SuperLeft, SuperRight,
    ShiftLeft, ShiftRight, Space, Tab, Convert, KanaMode, Lang1, Lang2, Lang3, Lang4, Lang5,
    NonConvert, Delete, End, Help, Home, Insert, PageDown, PageUp, ArrowDown, ArrowLeft,
    ArrowRight, ArrowUp, NumLock, Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6,
    Numpad7, Numpad8, Numpad9, NumpadAdd, NumpadBackspace, NumpadClear, NumpadClearEntry,
    NumpadComma, NumpadDecimal, NumpadDivide, NumpadEnter, NumpadEqual, NumpadHash,
    NumpadMemoryAdd, NumpadMemoryClear, NumpadMemoryRecall, NumpadMemoryStore,
    NumpadMemorySubtract, NumpadMultiply, NumpadParenLeft, NumpadParenRight, NumpadStar,
    NumpadSubtract, Escape, Fn, FnLock, PrintScreen, ScrollLock, Pause, BrowserBack,
    BrowserFavorites, BrowserForward, BrowserHome, BrowserRefresh, BrowserSearch, BrowserStop,
    Eject, LaunchApp1, LaunchApp2, LaunchMail, MediaPlayPause, MediaSelect, MediaStop,
    MediaTrackNext, MediaTrackPrevious, Power, Sleep, AudioVolumeDown, AudioVolumeMute,
    AudioVolumeUp, WakeUp, Meta, Hyper, Turbo, Abort, Resume, Suspend, Again, Copy, Cut, Find,
    Open, Paste, Props, Select, Undo, Hiragana, Katakana, F1, F2, F3, F4, F5, F6, F7, F8, F9,
    F10, F11, F12, F13, F14, F15, F16, F17, F18, F19, F20, F21, F22, F23, F24, F25, F26, F27,
    F28, F29, F30, F31, F32, F33, F34, F35,
}
