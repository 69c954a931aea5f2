//! `tierra diff`: where two saved states first differ.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use tierra::Difference;

use super::Result;

#[derive(clap::Args)]
pub struct Args {
    /// A save file, or a folder that `NetSession::save_states` wrote
    first: PathBuf,
    /// Another of the same kind
    second: PathBuf,
}

pub fn run(args: &Args) -> Result {
    if !args.first.is_dir() {
        return say(compare(&args.first, &args.second)?.map(|found| found.to_string()));
    }
    let (first, second) = (states_in(&args.first)?, states_in(&args.second)?);
    let shared: Vec<_> =
        first.iter().filter_map(|(step, ours)| Some((step, ours, second.get(step)?))).collect();
    if shared.is_empty() {
        return Err("the folders have no step in common; have the peers keep more with `NetSettings::with_history`".into());
    }
    for (position, (step, ours, theirs)) in shared.into_iter().enumerate() {
        if let Some(found) = compare(ours, theirs)? {
            let doubt = if position == 0 { ", the first that both have" } else { "" };
            return say(Some(format!("before step {step}{doubt}: {found}")));
        }
    }
    say(None)
}

fn say(difference: Option<String>) -> Result {
    use std::io::Write;
    Ok(writeln!(std::io::stdout(), "{}", difference.as_deref().unwrap_or("no difference"))?)
}

fn compare(first: &Path, second: &Path) -> Result<Option<Difference>> {
    let read = |path: &Path| fs::read(path).map_err(|error| format!("{}: {error}", path.display()));
    let (ours, theirs) = (read(first)?, read(second)?);
    Ok(Difference::between_saves(&ours, &theirs).map_err(|error| {
        let broken = if Difference::between_saves(&ours, &ours).is_err() { first } else { second };
        format!("{}: {error}", broken.display())
    })?)
}

fn states_in(folder: &Path) -> Result<BTreeMap<u64, PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let step = |path: &Path| {
        path.file_name()?.to_str()?.strip_prefix("step-")?.strip_suffix(".save")?.parse().ok()
    };
    Ok(entries.flatten().filter_map(|entry| Some((step(&entry.path())?, entry.path()))).collect())
}
