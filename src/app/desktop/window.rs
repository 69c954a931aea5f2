//! Runs an app in a winit window. Frames follow the screen, and go on without it when it is not ready.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tierra_render::{Target, WindowSurface};
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop, EventLoopProxy},
    window::{Window, WindowAttributes, WindowId},
};

use super::{
    pace::Pace,
    presenter::{Offer, Presenter},
};
use crate::app::{
    error::AppError,
    session::{Game, Session},
};

/// How long a driver that restarts may refuse a new device, and how often it is asked.
const LONGEST_OUTAGE: Duration = Duration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

pub(super) fn run(
    game: Game,
    events: EventLoop<()>,
    title: &str,
    [width, height]: [u32; 2],
) -> Result<(), AppError> {
    let size = LogicalSize::new(width.max(1), height.max(1));
    let attributes = Window::default_attributes().with_title(title).with_inner_size(size);
    let waiting = Some((game, attributes, events.create_proxy()));
    let mut handler = Handler { waiting, open: None, result: Ok(()) };
    events.run_app(&mut handler).map_err(window_error)?;
    handler.result
}

fn window_error(error: impl ToString) -> AppError {
    AppError::Window(error.to_string())
}

struct Handler {
    waiting: Option<(Game, WindowAttributes, EventLoopProxy<()>)>,
    open: Option<Open>,
    result: Result<(), AppError>,
}

struct Open {
    session: Session,
    /// What the presenter has handed over, if it is not waiting for the screen.
    offer: Option<Offer>,
    presenter: Presenter,
    pace: Pace,
    window: Arc<Window>,
    last_frame: Option<Instant>,
    /// When opening a new device first failed, and when last.
    outage: Option<(Instant, Instant)>,
}

impl Open {
    fn new(
        events: &ActiveEventLoop,
        (game, attributes, proxy): (Game, WindowAttributes, EventLoopProxy<()>),
    ) -> Result<Self, AppError> {
        let window = Arc::new(events.create_window(attributes).map_err(window_error)?);
        let surface = Box::new(WindowSurface::new(window.clone())?);
        let wake = move || _ = proxy.send_event(());
        Ok(Self {
            session: Session::new(game, surface.gpu(), Some(window.clone())),
            offer: Some(Offer::Surface(surface, Ok(()))),
            presenter: Presenter::new(wake.clone()).map_err(window_error)?,
            pace: Pace::new(wake).map_err(window_error)?,
            window,
            last_frame: None,
            outage: None,
        })
    }

    /// Runs a frame if one is due. One that can be shown is due as soon as `input_is_read`.
    fn wake(&mut self, input_is_read: bool) -> Result<(), AppError> {
        if self.offer.is_none() {
            self.offer = self.presenter.offer();
        }
        let has_image = matches!(self.offer, Some(Offer::Image(_)));
        if self.pace.is_due() || has_image && input_is_read {
            return self.frame();
        } else if has_image {
            self.pace.hurry();
        }
        Ok(())
    }

    fn frame(&mut self) -> Result<(), AppError> {
        let (began, offer) = (Instant::now(), self.offer.take());
        let delta = self.last_frame.replace(began).map_or(Duration::ZERO, |last| began - last);
        let (size, shown) =
            (self.window.inner_size().into(), matches!(offer, Some(Offer::Image(_))));
        match offer {
            Some(Offer::Image(target)) => {
                self.draw_frame(delta, size, &target)?;
                drop(target);
                if !self.session.exiting {
                    self.presenter.present(size);
                }
            }
            Some(Offer::Surface(mut surface, result)) => {
                result?;
                let is_mended = self.mend(&mut surface)?;
                self.session.format = surface.format().unwrap_or(self.session.format);
                self.draw_frame(delta, size, &Target::EMPTY)?;
                if is_mended {
                    self.presenter.resume(surface, size);
                } else {
                    self.offer = Some(Offer::Surface(surface, Ok(())));
                }
            }
            None => {
                self.session.advance(delta, size)?;
                self.session.finish_undrawn();
            }
        }
        self.pace.frame_ended(began, shown);
        Ok(())
    }

    fn draw_frame(
        &mut self,
        delta: Duration,
        size: [u32; 2],
        target: &Target,
    ) -> Result<(), AppError> {
        self.session.advance(delta, size)?;
        let drawn = self.session.draw(target);
        self.session.finish(drawn.err());
        Ok(())
    }

    /// Replaces the surface or the device if it is lost, and says whether both are there.
    fn mend(&mut self, surface: &mut WindowSurface) -> Result<bool, AppError> {
        if self.outage.is_some_and(|(_, tried)| tried.elapsed() < RETRY_INTERVAL) {
            return Ok(false);
        }
        let (recovered, now) = (surface.recover(), Instant::now());
        let since = self.outage.take().map_or(now, |(since, _)| since);
        match recovered {
            Ok(true) => self.session.set_gpu(surface.gpu()),
            Ok(false) => {}
            Err(error) if now - since > LONGEST_OUTAGE => return Err(error.into()),
            Err(_) => self.outage = Some((since, now)),
        }
        Ok(self.outage.is_none())
    }
}

impl Handler {
    fn wake(&mut self, events: &ActiveEventLoop, input_is_read: bool) {
        let Some(open) = &mut self.open else { return };
        let result = open.wake(input_is_read);
        if result.is_err() || open.session.exiting {
            self.stop(events, result);
        }
    }

    fn stop(&mut self, events: &ActiveEventLoop, result: Result<(), AppError>) {
        (self.open, self.result) = (None, result);
        events.exit();
    }
}

// Frames never wait for redraw requests, which some systems withhold from a hidden window.
impl ApplicationHandler for Handler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let Some(waiting) = self.waiting.take() else { return };
        match Open::new(events, waiting) {
            Ok(open) => self.open = Some(open),
            Err(error) => self.stop(events, Err(error)),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (&mut self.open, event) {
            (Some(_), WindowEvent::CloseRequested | WindowEvent::Destroyed) => {
                self.stop(events, Ok(()))
            }
            (Some(open), event) => open.session.on_window_event(&event),
            (None, _) => {}
        }
    }

    // While Windows moves or resizes the window, only these arrive, and no `about_to_wait`.
    fn user_event(&mut self, events: &ActiveEventLoop, (): ()) {
        self.wake(events, false);
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.wake(events, true);
    }
}
