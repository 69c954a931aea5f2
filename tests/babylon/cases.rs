//! Finds and reads the files of cases.

use std::{env, fs, path::PathBuf, time::Duration};

use serde_json::Value;

/// One file of cases.
pub struct Cases(Value);

impl Cases {
    /// Reads `babylon/{name}.json` from the folder `TIERRA_TEST_DATA`, or else from `tests/data`.
    pub fn load(name: &str) -> Self {
        let own = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/data");
        let folder = env::var_os("TIERRA_TEST_DATA").map_or_else(own, PathBuf::from);
        let path = folder.join(format!("babylon/{name}.json"));
        let text = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        Cases(serde_json::from_slice(&text).unwrap())
    }

    /// The cases of one list, which must have some.
    pub fn list(&self, name: &str) -> &[Value] {
        let cases = items(&self.0[name]);
        assert!(!cases.is_empty(), "there are no cases in `{name}`");
        cases
    }

    /// Whether a number is within the file's tolerance.
    pub fn is_close(&self, got: f64, expected: f64) -> bool {
        (got - expected).abs() <= number(&self.0["tolerance"]) * expected.abs().max(1.0)
    }
}

/// The items of an array; none if it is absent.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

pub fn duration(seconds: &Value) -> Duration {
    Duration::from_nanos((number(seconds) * 1e9).round() as u64)
}
