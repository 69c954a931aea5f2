//! Where the samples go: to the default device, or to the host.

use std::fmt;

use kira::backend::{Backend, Renderer, cpal::CpalBackend};

/// Makes the samples of an [`Audio`](super::Audio) for a host that has its own output, or for a
/// test. It can be moved to an audio thread.
pub struct Mixer(Renderer);

impl Mixer {
    /// Overwrites `frames` with the next ones, each a left and a right sample from −1 to 1.
    pub fn render(&mut self, frames: &mut [[f32; 2]]) {
        self.0.on_start_processing();
        self.0.process(frames.as_flattened_mut(), 2);
    }
}

impl fmt::Debug for Mixer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mixer").finish_non_exhaustive()
    }
}

pub(super) struct Output {
    device: Option<CpalBackend>,
    pub mixer: Option<Mixer>,
}

impl Backend for Output {
    /// The host's sample rate, or `None` for the device.
    type Settings = Option<u32>;
    type Error = <CpalBackend as Backend>::Error;

    fn setup(host_rate: Option<u32>, buffer_size: usize) -> Result<(Self, u32), Self::Error> {
        if let Some(rate) = host_rate {
            return Ok((Output { device: None, mixer: None }, rate));
        }
        let (device, rate) = CpalBackend::setup(Default::default(), buffer_size)?;
        Ok((Output { device: Some(device), mixer: None }, rate))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Self::Error> {
        match &mut self.device {
            Some(device) => device.start(renderer)?,
            None => self.mixer = Some(Mixer(renderer)),
        }
        Ok(())
    }
}
