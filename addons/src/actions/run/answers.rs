//! The answers to labelled conditions. They are not state, as none lasts into or out of a step of
//! lockstep.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use tierra_core::{Entity, World};

use crate::actions::data::{Condition, Function, Test};

#[derive(Default)]
pub(crate) struct Answers {
    /// By a hash of the entity and the question; a taken key passes on to the next.
    answers: HashMap<u64, (Option<Entity>, Condition, bool)>,
}

impl Answers {
    /// The answer, or else the key to file it under.
    fn find(&self, about: Option<Entity>, condition: &Condition) -> Result<bool, u64> {
        let mut hasher = DefaultHasher::new();
        about.hash(&mut hasher);
        for part in condition.question() {
            let text = part.unwrap_or_else(|test| match test {
                Test::Equal(text, _) | Test::Different(text, _) | Test::State(text) => text,
                Test::Greater(text, _)
                | Test::Less(text, _)
                | Test::Call(Function::Named(text)) => text,
                _ => "",
            });
            text.hash(&mut hasher);
        }
        let mut key = hasher.finish();
        while let Some((entity, asked, answer)) = self.answers.get(&key) {
            if *entity == about && asked.question().eq(condition.question()) {
                return Ok(*answer);
            }
            key = key.wrapping_add(1);
        }
        Err(key)
    }

    pub fn get(&self, about: Option<Entity>, condition: &Condition) -> Option<bool> {
        self.find(about, condition).ok()
    }

    pub fn insert(&mut self, about: Option<Entity>, condition: &Condition, answer: bool) {
        if let Err(key) = self.find(about, condition) {
            self.answers.insert(key, (about, condition.clone(), answer));
        }
    }
}

/// Has every condition asked afresh.
pub(crate) fn forget_answers(world: &mut World) {
    if let Some(Answers { answers }) = world.resource_mut() {
        answers.clear();
    }
}
