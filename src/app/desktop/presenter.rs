//! A thread that does all the waiting for the screen, so that the game never does.
//!
//! It lends the game each image of the window, and presents it when the game is done. While it
//! presents, wgpu locks the queue, so the game draws only when it holds an image or the surface.

use std::{
    io,
    sync::mpsc::{self, Receiver, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use tierra_render::{RenderError, Target, WindowSurface};

/// How long closing waits for a presentation, which may never end.
const CLOSING_WAIT: Duration = Duration::from_secs(2);

/// What the thread hands to the game.
pub(super) enum Offer {
    /// Draw into it, drop it, and call [`Presenter::present`].
    Image(Target),
    /// It has no image to give. Mend it, and call [`Presenter::resume`].
    Surface(Box<WindowSurface>, Result<(), RenderError>),
}

/// Each has the window's size, for the next image.
enum Order {
    Resume(Box<WindowSurface>, [u32; 2]),
    Present([u32; 2]),
    Close,
}

pub(super) struct Presenter {
    orders: Sender<Order>,
    offers: Receiver<Offer>,
    thread: JoinHandle<()>,
}

impl Presenter {
    /// `wake` is called after each offer.
    pub fn new(wake: impl Fn() + Send + 'static) -> io::Result<Self> {
        let ((orders, inbox), (outbox, offers)) = (mpsc::channel(), mpsc::channel());
        let offer = move |offer| {
            _ = outbox.send(offer);
            wake();
        };
        let thread = thread::Builder::new().name("tierra-present".into());
        Ok(Self { orders, offers, thread: thread.spawn(move || serve(&inbox, offer))? })
    }

    /// `None` while the thread waits for the screen.
    pub fn offer(&self) -> Option<Offer> {
        assert!(!self.thread.is_finished(), "presenting has panicked");
        self.offers.try_recv().ok()
    }

    pub fn present(&self, size: [u32; 2]) {
        _ = self.orders.send(Order::Present(size));
    }

    pub fn resume(&self, surface: Box<WindowSurface>, size: [u32; 2]) {
        _ = self.orders.send(Order::Resume(surface, size));
    }
}

impl Drop for Presenter {
    fn drop(&mut self) {
        _ = self.orders.send(Order::Close);
        // A driver can crash if the process ends while it is at work.
        let deadline = Instant::now() + CLOSING_WAIT;
        while self.offers.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok() {
        }
    }
}

fn serve(orders: &Receiver<Order>, offer: impl Fn(Offer)) {
    while let Ok(Order::Resume(mut surface, mut size)) = orders.recv() {
        let lend = |target: &Target| {
            target.view()?;
            offer(Offer::Image(target.clone()));
            Some(orders.recv().unwrap_or(Order::Close))
        };
        let result = loop {
            match surface.present(size, lend) {
                Ok(Some(Order::Present(next))) => size = next,
                Ok(Some(_)) => return,
                other => break other.map(drop),
            }
        };
        offer(Offer::Surface(surface, result));
    }
}
