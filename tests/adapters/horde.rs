//! The `horde` example's own rules and effects.

#[path = "../../examples/horde/look.rs"]
mod look;
#[path = "../../examples/horde/rules.rs"]
mod rules;

use rules::{Enemy, Game, Order};
use tierra::{NetSession, PlayerInputs, jobs::Pool, prelude::*};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn game(threads: usize, is_seen: bool, enemies: Option<u32>) -> World {
    let mut world = World::with_pool(Pool::new(threads));
    let kit = rules::set_up(&mut world).unwrap();
    if is_seen {
        look::add_scenery(&mut world).unwrap();
        look::add_effects(&mut world).unwrap();
    }
    enemies.into_iter().for_each(|count| kit.muster(&mut world, count).unwrap());
    world
}

fn order(step: u64) -> Order {
    Order { heading: Vec2::new((step / 40 % 3) as f32 - 1.0, 0.5), blasts: step % 50 == 20 }
}

fn play(world: &mut World, steps: u64) -> u64 {
    for _ in 0..steps {
        world.insert_resource(order(world.time().step()));
        world.frame(Timing::DEFAULT_STEP).check().unwrap();
    }
    world.checksum().unwrap()
}

#[test]
fn the_horde_passes_a_sync_test_through_hits_deaths_and_reinforcements() {
    let mut world = game(2, true, Some(400));
    world
        .add_system(
            Phase::BeforeStep,
            |inputs: Res<PlayerInputs<Order>>, mut order: ResMut<Order>| *order = inputs[0],
        )
        .unwrap();
    let (mut session, mut most_numbers) =
        (NetSession::<Order>::sync_test(&mut world, 1, 4).unwrap(), 0);
    for step in 0..260 {
        world.begin_frame(Timing::DEFAULT_STEP);
        assert!(session.step(&mut world, |_| order(step)).unwrap());
        world.prepare_render();
        world.end_frame().check().unwrap();
        most_numbers = most_numbers.max(world.query_all::<&Text>().iter().count());
    }
    let (kills, living) = (
        world.resource::<Game>().unwrap().kills as usize,
        world.query_all::<&Enemy>().iter().count(),
    );
    assert!(
        kills > 50 && living + kills > 400 && most_numbers > 100,
        "{kills} {living} {most_numbers}"
    );
    assert_eq!(world.query_all::<&Bar>().iter().count(), living + 1);
}

#[test]
fn a_saved_horde_goes_on_alike_with_or_without_its_effects() {
    let mut first = game(2, true, Some(1500));
    play(&mut first, 100);
    let bytes = first.save_to_bytes().unwrap();
    let end = play(&mut first, 130);
    for (threads, is_seen) in [(1, false), (2, true)] {
        let mut later = game(threads, is_seen, None);
        later.load_from_bytes(&bytes).unwrap();
        assert_eq!(play(&mut later, 130), end);
        let living = later.query_all::<&Enemy>().iter().count();
        assert_eq!(later.query_all::<&Bar>().iter().count(), if is_seen { living + 1 } else { 0 });
    }
    // Going back in the running game gives the revived their bars again.
    first.load_from_bytes(&bytes).unwrap();
    play(&mut first, 1);
    assert_eq!(
        first.query_all::<&Bar>().iter().count(),
        first.query_all::<&Enemy>().iter().count() + 1
    );
}
