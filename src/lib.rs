//! A data-oriented, job-parallel game engine core.
