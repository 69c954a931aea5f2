//! Collects what wgpu's error scopes have caught. A driver answers at once, and a browser some frames later.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll, Waker},
};

use crate::RenderError;

type Answer = Pin<Box<dyn Future<Output = Option<RenderError>> + Send>>;

/// The scopes of one device that have yet to answer. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Scopes(Arc<Mutex<Vec<Answer>>>);

fn ask<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Ends a scope, and gives its error if that is known at once.
pub(crate) fn end_now(scope: wgpu::ErrorScopeGuard) -> Option<wgpu::Error> {
    match ask(std::pin::pin!(scope.pop())) {
        Poll::Ready(error) => error,
        Poll::Pending => None,
    }
}

impl Scopes {
    /// Ends a scope. An error that is not known at once is left for [`Scopes::late_error`].
    pub fn end(&self, scope: wgpu::ErrorScopeGuard, name: Option<&str>) -> Option<RenderError> {
        let explain = |name: Option<String>, error: wgpu::Error| match name {
            Some(name) => RenderError::Shader { name, message: error.to_string() },
            None => RenderError::Device(error.to_string()),
        };
        if !cfg!(target_family = "wasm") {
            return end_now(scope).map(|error| explain(name.map(String::from), error));
        }
        let (answer, name) = (scope.pop(), name.map(String::from));
        let answer = Box::pin(async move { answer.await.map(|error| explain(name, error)) });
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(answer);
        None
    }

    /// The first error among the answers that have come since the last call.
    pub fn late_error(&self) -> Option<RenderError> {
        let mut first = None;
        self.0.lock().unwrap_or_else(PoisonError::into_inner).retain_mut(|answer| {
            ask(answer.as_mut()).map(|error| first = first.take().or(error)).is_pending()
        });
        first
    }
}
