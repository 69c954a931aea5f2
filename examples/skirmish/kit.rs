//! The soldiers' prefabs and animator, and how the armies line up.

use tierra::prelude::*;

use crate::{
    Result,
    state::{Score, Stance, Team, Unit, Weapon},
};

/// Metres between soldiers in their ranks.
pub const SPACING: f32 = 1.6;
const NO_MANS_LAND: f32 = 50.0;
const HEALTH: u8 = 6;

/// A resource that never changes, so it is not state.
#[derive(Clone)]
pub struct Kit {
    /// By team, then by weapon.
    soldiers: [[Prefab; 2]; 2],
    pub bolt: Prefab,
    animator: Animator,
    pub running: Parameter<bool>,
    pub fighting: Parameter<bool>,
    pub dead: Parameter<bool>,
    /// Nodes of a soldier's rig.
    pub grip: u32,
    pub chest: u32,
}

pub fn color(team: Team) -> Color {
    [Color::srgb8(70, 130, 255), Color::srgb8(240, 60, 50)][team as usize]
}

impl Kit {
    /// Also gives `world` the assets, which a saved match refers to.
    pub fn new(world: &mut World) -> Result<Kit> {
        let model = tierra::assets::character();
        let (mut plain, mut bolt) = (model.prefab().clone(), Prefab::new(Transform::IDENTITY));
        let suit = *plain.get::<Graphic>(Prefab::ROOT).ok_or("the character has no graphic")?;
        let (grip, chest) = (plain.node("grip_r")?, plain.node("chest")?);

        let assets = plain.assets_mut();
        let bar = Graphic::new(assets.insert("bar", Mesh::cube()));
        let steel = Material::new(Color::srgb8(215, 220, 230)).with_metallic(0.8);
        let steel = bar.with_material(assets.insert("steel", steel.with_roughness(0.35)));
        let wood = assets.insert("wood", Material::new(Color::srgb8(95, 60, 30)));
        let spark = assets.insert("spark", Material::unlit(Color::srgb8(255, 225, 140)));
        world.assets_mut().merge(assets);

        let shaft = bolt.add(Prefab::ROOT, Transform::from_scale(Vec3::new(0.05, 0.05, 0.8)))?;
        bolt.insert(shaft, bar.with_material(spark).without_shadow())?;

        let soldier = |team: Team, weapon| -> Result<Prefab> {
            let mut prefab = plain.clone();
            prefab.insert(Prefab::ROOT, suit.with_tint(color(team)))?;
            prefab.insert(Prefab::ROOT, Bounds::point().with_layers(team.layer()))?;
            let (reach, size, look) = match weapon {
                Weapon::Sword => (0.5, Vec3::new(0.03, 0.11, 1.1), steel),
                Weapon::Crossbow => (0.2, Vec3::new(0.6, 0.07, 0.12), bar.with_material(wood)),
            };
            let held = prefab.add(grip, Transform::from_xyz(0.0, 0.0, reach).with_scale(size))?;
            prefab.insert(held, look)?;
            Ok(prefab)
        };
        let army = |team| -> Result<_> {
            Ok([soldier(team, Weapon::Sword)?, soldier(team, Weapon::Crossbow)?])
        };
        let graph = AnimatorGraph::from_ron(include_str!("soldier.ron"))?;
        let animator = world.add_animator("soldier", &graph, model.prefab())?;
        Ok(Kit {
            soldiers: [army(Team::Blue)?, army(Team::Red)?],
            bolt,
            running: animator.flag("running")?,
            fighting: animator.flag("fighting")?,
            dead: animator.flag("dead")?,
            animator,
            grip,
            chest,
        })
    }

    /// Lines up `units` soldiers, with crossbows in every third rank.
    pub fn muster(&self, world: &mut World, units: u32) -> Result {
        let (mustered, mut random) = ([units.div_ceil(2), units / 2], Random::new(2));
        for (team, size) in Team::BOTH.into_iter().zip(mustered) {
            let files = (4 * size).isqrt();
            for place in 0..size {
                let weapon = if place / files % 3 < 2 { Weapon::Sword } else { Weapon::Crossbow };
                let mut metres = |places: f32| places * SPACING + random.range(-0.2..0.2);
                let across = metres((place % files) as f32 - files as f32 / 2.0);
                let back = metres((place / files) as f32) + NO_MANS_LAND / 2.0;
                let goal = Vec3::X * across - team.forward() * back;

                let start = Transform::from_translation(goal).facing(team.forward(), Vec3::Y);
                let prefab = &self.soldiers[team as usize][weapon as usize];
                let (health, stance) = (HEALTH, Stance::Standing);
                let (is_selected, foe, held) = Default::default();
                let unit = Unit { team, weapon, health, is_selected, goal, foe, stance, held };
                let animated = self.animator.start().with_phase(random.range(0.0..1.0));
                world.spawn_prefab(prefab, (start, unit, animated))?;
            }
        }
        world.insert_resource(Score { mustered, alive: mustered, outcome: None });
        world.run_animators();
        Ok(())
    }
}

/// Gives an animator to the soldiers of a saved match that has none.
pub fn enlist(
    units: Query<(Entity, &Unit), Without<Animated>>,
    kit: Res<Kit>,
    mut commands: Commands,
) {
    for (entity, unit) in units.iter() {
        let mut animated = kit.animator.start();
        animated.set(kit.running, unit.stance == Stance::Running);
        animated.set(kit.fighting, unit.stance == Stance::Fighting);
        commands.insert(entity, animated);
    }
}
