//! What the derives make of each shape of type.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};
use tierra_core::{
    Commands, Component, Event, Events, Local, Phase, Query, RegistryError, Res, ResMut, Resource,
    SystemError, SystemParam, Time, World,
};

struct Opaque;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    current: f32,
    r#type: u8,
    #[serde(skip)]
    cache: Option<std::time::Instant>,
    #[tierra(skip)]
    secret: u8,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pair(u32, f32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[tierra(name = "Side", version = 2)]
enum Team {
    Red,
    Blue { shade: u8 },
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wrapped<T>
where
    T: Copy,
{
    inner: T,
}

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gold(u32);

#[derive(Event, Clone, Serialize, Deserialize)]
struct Paid(u32);

fn registered() -> World {
    let mut world = World::new();
    world.register::<Health>().unwrap();
    world.register::<Pair>().unwrap();
    world.register::<Team>().unwrap();
    world.register::<Wrapped<u8>>().unwrap();
    world.register::<Wrapped<Option<std::time::Duration>>>().unwrap();
    world.register::<Gold>().unwrap();
    world.register::<Paid>().unwrap();
    let earn = |paid: Events<Paid>, mut gold: ResMut<Gold>| {
        for payment in &paid {
            gold.0 += payment.0;
        }
    };
    world.add_system(Phase::Update, earn).unwrap();
    world
}

#[test]
fn one_line_makes_a_type_saved_and_its_fields_addressable() {
    let (mut world, mut loaded) = (registered(), registered());
    let health = Health { current: 3.0, r#type: 1, cache: None, secret: 9 };
    let parts = (health.clone(), Pair(4, 0.5), Team::Blue { shade: 2 }, Wrapped { inner: 7u8 });
    let unit = world.spawn(parts).unwrap();
    world.insert_resource(Gold(1));
    world.send(Paid(5));
    loaded.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
    loaded.step();

    assert_eq!(loaded.get(unit), Some(&health));
    assert_eq!(loaded.resource(), Some(&Gold(6)));
    let path = |path| loaded.property(path).unwrap();
    assert_eq!(loaded.read::<f32>(unit, &path("Health.current")).unwrap(), 3.0);
    assert_eq!(loaded.read::<u8>(unit, &path("Health.type")).unwrap(), 1);
    assert_eq!(loaded.read::<f32>(unit, &path("Pair.1")).unwrap(), 0.5);
    assert_eq!(loaded.read::<u8>(unit, &path("Wrapped<u8>.inner")).unwrap(), 7);
    assert_eq!(loaded.read::<Team>(unit, &path("Side")).unwrap(), Team::Blue { shade: 2 });
    assert!(loaded.property("Wrapped<Option<Duration>>.inner").is_ok());
    assert!(loaded.property("Health.cache").is_err() && loaded.property("Health.secret").is_err());
}

#[test]
fn two_types_of_one_name_are_refused() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Pair;
    assert_eq!(registered().register::<Pair>(), Err(RegistryError::NameTaken("Pair")));
}

#[test]
fn types_that_cannot_be_saved_are_components_and_events_all_the_same() {
    #[derive(Component)]
    struct Plain(Opaque, u8);
    #[derive(Component)]
    struct Marked<T, const N: usize = 2>(PhantomData<T>);
    #[derive(Component)]
    struct Borrowed<'a>(&'a str);
    #[derive(Component)]
    #[repr(C, packed)]
    struct Packed(u8, u32);
    #[derive(Event, Clone)]
    struct Call(fn() -> u8);

    let mut world = World::new();
    let parts = (Plain(Opaque, 1), Marked::<Opaque>(PhantomData), Borrowed("a"), Packed(1, 2));
    let entity = world.spawn(parts).unwrap();
    assert_eq!(world.get::<Plain>(entity).unwrap().1, 1);
    assert_eq!(world.get::<Borrowed>(entity).unwrap().0, "a");
    let calls = world.subscribe::<Call>();
    world.send(Call(|| 3));
    assert_eq!(world.receive(&calls).next().unwrap().0(), 3);
}

#[derive(SystemParam)]
struct Payroll<'w, T: Component> {
    staff: Query<'w, &'static T>,
    gold: ResMut<'w, Gold>,
    runs: Local<'w, u32>,
    time: &'w Time,
    commands: Commands<'w>,
}

#[test]
fn a_struct_of_arguments_is_an_argument() {
    let mut world = registered();
    world.insert_resource(Gold(0));
    let pay = |mut payroll: Payroll<Pair>| {
        *payroll.runs += 1;
        payroll.gold.0 += payroll.staff.count() as u32 * *payroll.runs;
        payroll.commands.spawn(Pair(payroll.time.step() as u32, 0.0));
    };
    world.add_system(Phase::Update, pay).unwrap();
    (0..3).for_each(|_| world.step());
    assert_eq!(world.resource(), Some(&Gold(2 + 2 * 3)));

    let aliased = world.add_system(Phase::Update, |_: Payroll<Pair>, _: Res<Gold>| ());
    assert!(matches!(aliased, Err(SystemError::Aliased { data: "Gold", .. })));
}
