use std::{
    io::Cursor,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use kira::{Decibels, Frame, sound::static_sound::StaticSoundData};

/// Why a sound could not be made or played.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum SoundError {
    /// The file cannot be read, or is not a sound that can be played.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// The bytes are not mono or stereo WAV or Ogg Vorbis.
    #[error("it cannot be read as mono or stereo WAV or Ogg Vorbis: {0}")]
    Format(String),
    /// There are no samples, or one is infinite or NaN.
    #[error("a sound needs at least one sample, and only finite ones")]
    Samples,
    /// No device runs at this rate.
    #[error("the sample rate must be from 1,000 to 768,000, but is {0}")]
    Rate(u32),
    /// A volume is negative, NaN or absurd.
    #[error("a volume must be from 0 to 1,000, but is {0}")]
    Volume(f32),
    /// The distances of [`Sound::with_range`] make no range.
    #[error("a sound's range must have 0 <= near < far, both finite, but is {near} to {far}")]
    Range { near: f32, far: f32 },
    /// A request names a sound that was never inserted.
    #[error("no sound was inserted as `{0}`")]
    Unknown(Arc<str>),
}

/// Decoded samples, and how to play them. Clones share the samples.
#[derive(Clone, Debug)]
pub struct Sound {
    pub(super) data: StaticSoundData,
    pub(super) range: [f32; 2],
}

impl Sound {
    /// Decodes a WAV or Ogg Vorbis file, mono or stereo, into memory.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SoundError> {
        let failed = |cause: String| SoundError::File { path: path.as_ref().into(), cause };
        let bytes = std::fs::read(&path).map_err(|error| failed(error.to_string()))?;
        Self::from_bytes(&bytes).map_err(|error| failed(error.to_string()))
    }

    /// [`Sound::load`] from memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SoundError> {
        let decoded = StaticSoundData::from_cursor(Cursor::new(bytes));
        Self::new(decoded.map_err(|error| SoundError::Format(error.to_string()))?)
    }

    /// A mono sound of these samples, from −1 to 1, at `rate` of them a second.
    pub fn from_samples(
        rate: u32,
        samples: impl IntoIterator<Item = f32>,
    ) -> Result<Self, SoundError> {
        let frames = samples.into_iter().map(Frame::from_mono).collect();
        let settings = Default::default();
        Self::new(StaticSoundData { sample_rate: rate, frames, settings, slice: None })
    }

    /// Repeats until it is stopped, or its source is despawned.
    #[must_use]
    pub fn looping(self) -> Self {
        Self { data: self.data.loop_region(..), ..self }
    }

    /// Multiplies its samples by `volume`.
    pub fn with_volume(self, volume: f32) -> Result<Self, SoundError> {
        Ok(Self { data: self.data.volume(decibels(volume)?), ..self })
    }

    /// With a source, it is at its loudest within `near` of the listener, and fades evenly in
    /// decibels to silence at `far`. The defaults are 1 and 100.
    pub fn with_range(self, near: f32, far: f32) -> Result<Self, SoundError> {
        match 0.0 <= near && near < far && far.is_finite() {
            true => Ok(Self { range: [near, far], ..self }),
            false => Err(SoundError::Range { near, far }),
        }
    }

    /// How long it takes to play once.
    pub fn duration(&self) -> Duration {
        self.data.duration()
    }

    pub(super) fn loops(&self) -> bool {
        self.data.settings.loop_region.is_some()
    }

    fn new(data: StaticSoundData) -> Result<Self, SoundError> {
        check_rate(data.sample_rate)?;
        let is_finite = |frame: &Frame| frame.left.is_finite() && frame.right.is_finite();
        match !data.frames.is_empty() && data.frames.iter().all(is_finite) {
            true => Ok(Self { data, range: [1.0, 100.0] }),
            false => Err(SoundError::Samples),
        }
    }
}

pub(super) fn check_rate(rate: u32) -> Result<u32, SoundError> {
    (1_000..=768_000).contains(&rate).then_some(rate).ok_or(SoundError::Rate(rate))
}

pub(super) fn decibels(volume: f32) -> Result<Decibels, SoundError> {
    match (0.0..=1_000.0).contains(&volume) {
        true => Ok(Decibels((20.0 * volume.log10()).max(Decibels::SILENCE.0))),
        false => Err(SoundError::Volume(volume)),
    }
}
