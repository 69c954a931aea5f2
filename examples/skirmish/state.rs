//! All that the game adds to the world's state.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};
use tierra::{Layers, RegistryError, prelude::*};

pub const STEP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Team {
    Blue,
    Red,
}

impl Team {
    pub const BOTH: [Team; 2] = [Team::Blue, Team::Red];

    pub fn enemy(self) -> Team {
        Team::BOTH[1 - self as usize]
    }

    /// The layer of its soldiers' bounds.
    pub fn layer(self) -> Layers {
        Layers(1 << self as u32)
    }

    /// The way that it faces at the start.
    pub fn forward(self) -> Vec3 {
        [Vec3::NEG_Z, Vec3::Z][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Weapon {
    Sword,
    Crossbow,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stance {
    Standing,
    Running,
    Fighting,
}

/// A living soldier. The dead lose it.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Unit {
    pub team: Team,
    pub weapon: Weapon,
    pub health: u8,
    pub is_selected: bool,
    pub goal: Vec3,
    /// The nearest enemy in sight, and where it was seen.
    pub foe: Option<(Entity, Vec3)>,
    pub stance: Stance,
    /// Steps since the stance was taken.
    pub held: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Bolt {
    pub team: Team,
    pub velocity: Vec3,
}

/// On a body or a spent bolt: the step in which it goes, with all that is stuck in it.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Litter {
    pub until: u64,
}

#[derive(Event, Clone, Serialize, Deserialize)]
pub struct Wound {
    pub victim: Entity,
    pub damage: u8,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Score {
    pub mustered: [u32; 2],
    pub alive: [u32; 2],
    pub outcome: Option<Outcome>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Outcome {
    /// `None` if the last of both armies fell together.
    pub winner: Option<Team>,
    /// The step that decided it.
    pub step: u64,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.winner {
            Some(team) => write!(f, "{team:?} wins"),
            None => f.write_str("A draw"),
        }
    }
}

pub fn register(world: &mut World) -> Result<(), RegistryError> {
    world.register::<Unit>()?;
    world.register::<Bolt>()?;
    world.register::<Litter>()?;
    world.register::<Wound>()?;
    world.register::<Score>()?;
    world.insert_resource(Score::default());
    world.insert_resource(Random::new(1));
    Ok(())
}

pub fn score(world: &World) -> &Score {
    world.resource().expect("`register` inserted it")
}
