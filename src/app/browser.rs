//! Runs an app in a canvas. Frames follow the browser's, so they pause while its tab is hidden.

use std::{panic, sync::Arc, time::Duration};

use tierra_render::{RenderError, WindowSurface};
use wasm_bindgen::JsCast;
use web_sys::{Document, HtmlCanvasElement};
use web_time::Instant;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, EventLoop, EventLoopProxy},
    platform::web::{EventLoopExtWebSys, WindowAttributesExtWebSys},
    window::{Window, WindowId},
};

use super::{error::AppError, session::Session, setup::App};

/// The `id` of the canvas. If the page has none, one is added.
const CANVAS: &str = "tierra";

/// What the browser answers when it is asked for a device.
type Opened = Result<WindowSurface, RenderError>;

pub(super) fn run(app: App) -> Result<(), AppError> {
    // A panic would otherwise leave a frozen picture and no word of why.
    panic::set_hook(Box::new(|panic| show_error(&panic.to_string())));
    let events = EventLoop::with_user_event().build().map_err(window_error)?;
    let proxy = events.create_proxy();
    events.spawn_app(Page {
        proxy,
        waiting: Some(app),
        window: None,
        surface: None,
        session: None,
        last_frame: None,
    });
    Ok(())
}

fn window_error(error: impl ToString) -> AppError {
    AppError::Window(error.to_string())
}

fn document() -> Option<Document> {
    web_sys::window()?.document()
}

fn canvas(app: &App) -> Option<HtmlCanvasElement> {
    let document = document()?;
    document.set_title(&app.title);
    if let Some(own) = document.get_element_by_id(CANVAS) {
        return own.dyn_into().ok();
    }
    let canvas: HtmlCanvasElement = document.create_element("canvas").ok()?.dyn_into().ok()?;
    canvas.set_id(CANVAS);
    canvas
        .set_attribute("style", &format!("width: {}px; height: {}px", app.size[0], app.size[1]))
        .ok()?;
    document.body()?.append_child(&canvas).ok().map(|_| canvas)
}

/// Puts `message` in the canvas's place, as text.
fn show_error(message: &str) {
    web_sys::console::error_1(&message.into());
    let replace = || {
        let (canvas, notice) =
            (document()?.get_element_by_id(CANVAS)?, document()?.create_element("p").ok()?);
        notice.set_attribute("role", "alert").ok()?;
        notice.set_text_content(Some(message));
        canvas.replace_with_with_node_1(&notice).ok()
    };
    replace();
}

struct Page {
    proxy: EventLoopProxy<Opened>,
    /// Until there is a device.
    waiting: Option<App>,
    window: Option<Arc<Window>>,
    /// `None` while a device is being asked for.
    surface: Option<WindowSurface>,
    session: Option<Session>,
    last_frame: Option<Instant>,
}

impl Page {
    fn open_window(&mut self, events: &ActiveEventLoop) -> Result<(), AppError> {
        let Some(app) = self.waiting.as_ref().filter(|_| self.window.is_none()) else {
            return Ok(());
        };
        let canvas = canvas(app)
            .ok_or_else(|| window_error(format!("the page's `#{CANVAS}` is no canvas")))?;
        let window = events.create_window(
            Window::default_attributes().with_title(&app.title).with_canvas(Some(canvas)),
        );
        self.window = Some(Arc::new(window.map_err(window_error)?));
        self.ask_for_device();
        Ok(())
    }

    fn ask_for_device(&mut self) {
        self.surface = None;
        if let (Some(window), proxy) = (self.window.clone(), self.proxy.clone()) {
            wasm_bindgen_futures::spawn_local(async move {
                _ = proxy.send_event(WindowSurface::request(window).await)
            });
        }
    }

    fn take_device(&mut self, opened: Opened) -> Result<(), AppError> {
        let surface = self.surface.insert(opened?);
        match self.waiting.take() {
            Some(app) if app.screenshot.is_some() => return show_still(app, surface),
            Some(app) => {
                self.session = Some(Session::new(app.game, surface.gpu(), self.window.clone()))
            }
            None => self.session.iter_mut().for_each(|session| session.set_gpu(surface.gpu())),
        }
        self.window.iter().for_each(|window| window.request_redraw());
        Ok(())
    }

    fn frame(&mut self) -> Result<(), AppError> {
        let (Some(window), Some(session)) = (&self.window, &mut self.session) else {
            return Ok(());
        };
        let (now, size) = (Instant::now(), window.inner_size().into());
        let delta = self.last_frame.replace(now).map_or(Duration::ZERO, |last| now - last);
        window.request_redraw();
        let Some(surface) = &mut self.surface else {
            session.advance(delta, size)?;
            session.finish_undrawn();
            return Ok(());
        };
        session.format = surface.format().unwrap_or(session.format);
        session.advance(delta, size)?;
        let drawn = surface.present(size, |target| session.draw(target))?;
        session.finish(drawn.err());
        if surface.gpu().is_lost() {
            self.ask_for_device();
        }
        Ok(())
    }

    fn end_unless(&mut self, events: &ActiveEventLoop, result: Result<(), AppError>) {
        if result.is_err() || self.session.as_ref().is_some_and(|session| session.exiting) {
            result.unwrap_or_else(|error| show_error(&error.to_string()));
            self.session = None;
            events.exit();
        }
    }
}

/// Draws the frame that a screenshot has, and then gives the canvas the attribute `data-drawn`.
fn show_still(app: App, surface: &mut WindowSurface) -> Result<(), AppError> {
    let mut session = Session::new(app.game, surface.gpu(), None);
    session.format = surface.format().unwrap_or(session.format);
    session.run_until_frame(app.screenshot_frames, app.size, |_| Ok(()))?;
    surface.present(app.size, |target| session.draw(target))??;
    session.finish(None);
    surface.gpu().queue().on_submitted_work_done(|| {
        document()
            .and_then(|page| page.get_element_by_id(CANVAS)?.set_attribute("data-drawn", "").ok());
    });
    Ok(())
}

impl ApplicationHandler<Opened> for Page {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let result = self.open_window(events);
        self.end_unless(events, result);
    }

    fn user_event(&mut self, events: &ActiveEventLoop, opened: Opened) {
        let result = self.take_device(opened);
        self.end_unless(events, result);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if event == WindowEvent::RedrawRequested {
            let result = self.frame();
            return self.end_unless(events, result);
        }
        self.session.iter_mut().for_each(|session| session.on_window_event(&event));
    }
}
