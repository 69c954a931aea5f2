//! Runs an app in a winit window.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tierra_render::WindowSurface;
use winit::{
    application::ApplicationHandler,
    dpi::LogicalSize,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Window, WindowAttributes, WindowId},
};

use super::{
    AppError,
    session::{Game, Session},
};

/// The pace of frames while nothing is shown, when no screen sets it.
const HIDDEN_FRAME: Duration = Duration::from_millis(16);

pub(super) fn run(
    game: Game,
    events: EventLoop<()>,
    title: &str,
    [width, height]: [u32; 2],
) -> Result<(), AppError> {
    let size = LogicalSize::new(width.max(1), height.max(1));
    let attributes = Window::default_attributes().with_title(title).with_inner_size(size);
    let mut handler = Handler { waiting: Some((game, attributes)), open: None, result: Ok(()) };
    events.run_app(&mut handler).map_err(|error| AppError::Window(error.to_string()))?;
    handler.result
}

struct Handler {
    waiting: Option<(Game, WindowAttributes)>,
    open: Option<Open>,
    result: Result<(), AppError>,
}

struct Open {
    session: Session,
    surface: WindowSurface,
    window: Arc<Window>,
    last_frame: Option<Instant>,
}

impl Open {
    fn new(
        events: &ActiveEventLoop,
        game: Game,
        attributes: WindowAttributes,
    ) -> Result<Self, AppError> {
        let window = events
            .create_window(attributes)
            .map_err(|error| AppError::Window(error.to_string()))?;
        let window = Arc::new(window);
        let surface = WindowSurface::new(window.clone())?;
        let session = Session::new(game, surface.gpu(), Some(window.clone()));
        Ok(Self { session, surface, window, last_frame: None })
    }

    fn frame(&mut self) -> Result<(), AppError> {
        if self.surface.recover()? {
            self.session.set_gpu(self.surface.gpu());
        }
        let now = Instant::now();
        let delta = self.last_frame.replace(now).map_or(Duration::ZERO, |last| now - last);
        let size = self.window.inner_size().into();
        self.session.advance(delta, size)?;
        let (drawn, shown) = self
            .surface
            .present(size, |target| (self.session.draw(target), target.view().is_some()))?;
        self.session.finish(drawn.err());
        if !shown {
            std::thread::sleep(HIDDEN_FRAME);
        }
        Ok(())
    }
}

impl Handler {
    fn stop(&mut self, events: &ActiveEventLoop, result: Result<(), AppError>) {
        (self.open, self.result) = (None, result);
        events.exit();
    }
}

impl ApplicationHandler for Handler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let Some((game, attributes)) = self.waiting.take() else { return };
        events.set_control_flow(ControlFlow::Poll);
        match Open::new(events, game, attributes) {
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

    // Not on redraw requests, which some systems withhold from a hidden window: a networked game
    // has to keep stepping.
    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        let result = open.frame();
        if result.is_err() || open.session.exiting {
            self.stop(events, result);
        }
    }
}
