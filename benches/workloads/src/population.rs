//! The workloads on components: entities that each have a position and a payload, and some a velocity.

use crate::{
    bodies::velocity,
    harness::{Case, Check, Report, Sample, Timer, rss_mb},
    math::{Lcg, local},
};

/// The workloads that [`run_population`] knows, and what each does. All but `batch` have a form that ends in
/// `_aged`.
pub const POPULATION_WORKLOADS: [(&str, &str); 17] = [
    (
        "join_half",
        "200,000 entities; the random half that have a velocity add it to their position",
    ),
    ("join_half_aged", "`join_half`, while entities come and go"),
    ("join_twentieth", "`join_half`, where a twentieth have a velocity"),
    ("join_twentieth_aged", "`join_twentieth`, while entities come and go"),
    ("join_ordered", "`join_half`, in the order of the ids"),
    ("join_ordered_aged", "`join_ordered`, while entities come and go"),
    ("fragmented", "`join_half`, over 32 kinds of entity"),
    ("fragmented_aged", "`fragmented`, while entities come and go"),
    ("systems", "32 systems each move the 250 entities of one kind, among 200,000"),
    ("systems_aged", "`systems`, while entities come and go"),
    ("lookups", "100,000 random reads of a position among 200,000"),
    ("lookups_aged", "`lookups`, while entities come and go"),
    ("toggle", "10,000 random entities of 200,000 gain or lose a velocity"),
    ("toggle_aged", "`toggle`, after many have come and gone"),
    ("turnover", "2,000 random entities of 200,000 die, and 2,000 spawn with three components"),
    ("turnover_aged", "`turnover`, after many have come and gone"),
    ("batch", "10,000 entities with three small components spawn in an empty world"),
];

/// How many marker components there are. [`for_each_kind`](crate::for_each_kind) lists them.
pub const KINDS: usize = 32;

const ENTITIES: usize = 200_000;
const BATCH: usize = 10_000;
/// Rounds of ageing, each of which replaces a hundredth of the entities.
const AGEING: usize = 500;

/// What every entity carries besides its position.
pub type Payload = [u32; 32];

/// Calls a macro with the numbers below [`KINDS`].
#[macro_export]
macro_rules! for_each_kind {
    ($with:ident) => {
        $with!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
}

/// One entity's components.
#[derive(Clone, Copy)]
pub struct Member {
    /// Where it is.
    pub position: [f32; 3],
    /// How far it moves in a frame, if it has that component.
    pub velocity: Option<[f32; 3]>,
    /// The marker that it has, if any.
    pub kind: Option<usize>,
}

/// What an engine's components must do, on one thread. Entities are its own handles, as `u64`.
pub trait Population {
    /// Spawns each with a [`Payload`] too, and appends their handles to `out`.
    fn spawn(&mut self, members: &[Member], out: &mut Vec<u64>);
    /// Spawns in one call entities that have a position, a velocity and a `u32`.
    fn spawn_small(&mut self, members: &[([f32; 3], [f32; 3])], out: &mut Vec<u64>);
    /// Despawns each.
    fn despawn(&mut self, entities: &[u64]);
    /// Gives each a velocity, or takes it away.
    fn set_velocities(&mut self, edits: &[(u64, Option<[f32; 3]>)]);
    /// Does whatever the edits so far have left for later.
    fn settle(&mut self) {}
    /// Adds every velocity to its entity's position.
    fn advance(&mut self);
    /// The same in the order of the ids, if the engine promises one.
    fn advance_in_order(&mut self) {
        self.advance();
    }
    /// Runs a system for each kind, which advances the entities of that kind.
    fn run_systems(&mut self);
    /// Looks up each one's position.
    fn read(&mut self, entities: &[u64], out: &mut [[f32; 3]]);
    /// `None` for a despawned entity.
    fn position(&self, entity: u64) -> Option<[f32; 3]>;
}

/// An engine's entities beside the model of them.
struct Run<'a, P> {
    case: &'a Case,
    workload: &'a str,
    engine: P,
    members: Vec<Member>,
    handles: Vec<u64>,
    rng: Lcg,
    check: Check,
}

/// Runs one of [`POPULATION_WORKLOADS`].
pub fn run_population<P: Population>(case: &Case, new: impl Fn() -> P) -> Report {
    let fresh = case.workload.strip_suffix("_aged");
    if case.workload == "batch" {
        return run_batch(case, new);
    }
    let (count, rss_before) = (case.scaled(ENTITIES), rss_mb());
    let mut run = Run {
        case,
        workload: fresh.unwrap_or(&case.workload),
        engine: new(),
        members: Vec::new(),
        handles: Vec::new(),
        rng: Lcg(1),
        check: Check::new(1e-4),
    };
    run.members = (0..count).map(|_| run.draw_member()).collect();
    run.engine.spawn(&run.members, &mut run.handles);
    if matches!(run.workload, "toggle" | "turnover") {
        // An engine may lay its components out for a join, and then has to keep that up.
        run.advance(P::advance, |_| true);
    }
    let (mut report, mut untimed) = (Report::new(count), Report::new(count));
    for _ in 0..fresh.map_or(0, |_| AGEING) {
        run.replace(count / 100, None);
        if !matches!(run.workload, "turnover" | "lookups") {
            run.frame(&mut untimed);
        }
    }
    for (_, is_timed) in case.frames(200) {
        run.replace(fresh.map_or(0, |_| count / 1000), None);
        run.frame(if is_timed { &mut report } else { &mut untimed });
    }
    report.memory(rss_before);
    for (member, &handle) in run.members.iter().zip(&run.handles) {
        run.check.node(run.engine.position(handle), Some(member.position.map(f64::from)));
    }
    report.check = Some(run.check);
    report.weigh(run.engine);
    report
}

impl<P: Population> Run<'_, P> {
    fn draw_member(&mut self) -> Member {
        let (number, kind) = (self.rng.below(1 << 20), self.rng.below(KINDS));
        let (one_in, kind) = match self.workload {
            "join_twentieth" => (20, None),
            "fragmented" => (2, Some(kind)),
            "systems" => (1, (self.rng.below(25) == 0).then_some(kind)),
            "turnover" => (1, None),
            _ => (2, None),
        };
        let velocity = (self.rng.below(one_in) == 0).then(|| velocity(number));
        Member { position: local(number).translation, velocity, kind }
    }

    /// So many different positions in `members`.
    fn draw_some(&mut self, count: usize) -> Vec<usize> {
        let mut drawn = std::collections::HashSet::new();
        let draws = std::iter::repeat_with(|| self.rng.below(self.members.len()));
        draws.filter(|&at| drawn.insert(at)).take(count).collect()
    }

    fn frame(&mut self, report: &mut Report) {
        let count = self.members.len();
        let sample = match self.workload {
            "turnover" => return self.replace(count.div_ceil(100), Some(report)),
            "toggle" => self.toggle(count.div_ceil(20)),
            "lookups" => self.look_up(count.div_ceil(2)),
            "systems" => self.advance(P::run_systems, |member| member.kind.is_some()),
            "join_ordered" => self.advance(P::advance_in_order, |_| true),
            _ => self.advance(P::advance, |_| true),
        };
        report.add(sample);
    }

    fn time(&mut self, work: impl FnOnce(&mut P)) -> Sample {
        let timer = Timer::start(self.case);
        work(&mut self.engine);
        timer.stop()
    }

    fn advance(&mut self, work: fn(&mut P), moves: fn(&Member) -> bool) -> Sample {
        for member in self.members.iter_mut().filter(|member| moves(member)) {
            let step = member.velocity.unwrap_or_default();
            member.position = std::array::from_fn(|axis| member.position[axis] + step[axis]);
        }
        self.time(work)
    }

    fn toggle(&mut self, count: usize) -> Sample {
        let edit = |at: usize| {
            let own = &mut self.members[at].velocity;
            *own = own.xor(Some(velocity(at)));
            (self.handles[at], *own)
        };
        let drawn: Vec<_> = (0..count).map(|_| self.rng.below(self.handles.len())).collect();
        let edits: Vec<_> = drawn.into_iter().map(edit).collect();
        let sample = self.time(|engine| {
            engine.set_velocities(&edits);
            engine.settle();
        });
        self.advance(P::advance, |_| true);
        sample
    }

    fn look_up(&mut self, count: usize) -> Sample {
        let drawn: Vec<_> = (0..count).map(|_| self.rng.below(self.members.len())).collect();
        let handles: Vec<_> = drawn.iter().map(|&at| self.handles[at]).collect();
        let mut found = vec![[f32::NAN; 3]; count];
        let sample = self.time(|engine| engine.read(&handles, &mut found));
        for (&at, &found) in drawn.iter().zip(&found) {
            self.check.node(Some(found), Some(self.members[at].position.map(f64::from)));
        }
        sample
    }

    fn replace(&mut self, count: usize, report: Option<&mut Report>) {
        if count == 0 {
            return;
        }
        let drawn = self.draw_some(count);
        let dead: Vec<_> = drawn.iter().map(|&at| self.handles[at]).collect();
        let born: Vec<_> = drawn.iter().map(|_| self.draw_member()).collect();
        let mut handles = Vec::with_capacity(count);
        let sample = self.time(|engine| {
            engine.despawn(&dead);
            engine.spawn(&born, &mut handles);
            engine.settle();
        });
        report.into_iter().for_each(|report| report.add(sample));
        dead.iter().for_each(|&dead| self.check.node(self.engine.position(dead), None));
        for (number, &at) in drawn.iter().enumerate() {
            (self.members[at], self.handles[at]) = (born[number], handles[number]);
        }
    }
}

fn run_batch<P: Population>(case: &Case, new: impl Fn() -> P) -> Report {
    let members: Vec<_> = (0..case.scaled(BATCH))
        .map(|number| (local(number).translation, velocity(number)))
        .collect();
    let (mut report, mut check) = (Report::new(members.len()), Check::new(0.0));
    for (_, is_timed) in case.frames(200) {
        let (mut engine, mut handles) = (new(), Vec::with_capacity(members.len()));
        let timer = Timer::start(case);
        engine.spawn_small(&members, &mut handles);
        engine.settle();
        let sample = timer.stop();
        if is_timed {
            report.add(sample);
        }
        for (number, (position, _)) in members.iter().enumerate() {
            let found = handles.get(number).and_then(|&handle| engine.position(handle));
            check.node(found, Some(position.map(f64::from)));
        }
    }
    report.check = Some(check);
    report
}
