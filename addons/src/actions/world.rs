use tierra_core::{Prefab, World};

use super::{
    ActionError, Binding, BindingId, Owner, Pointer, PointerSettings, Trigger, data, gestures, run,
};

/// The methods of a [`World`] for bindings, and for the gestures that set them off.
pub trait WorldActions {
    /// Adds a binding to an entity or to the scene, after those that it has. Its properties,
    /// values, functions and names are checked now.
    ///
    /// ```
    /// use tierra_addons::actions::{Action, Binding, Trigger, WorldActions};
    /// use tierra_core::{Transform, World};
    ///
    /// let mut world = World::new();
    /// let lift = world.spawn(Transform::IDENTITY)?;
    /// let rise = Action::increment("Transform.translation.y", 3);
    /// world.bind(lift, Binding::on(Trigger::Pick).then(rise))?;
    /// world.fire(lift, Trigger::Pick)?;
    /// assert_eq!(world.transform(lift)?.translation.y, 3.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn bind(&mut self, owner: impl Into<Owner>, binding: Binding)
    -> Result<BindingId, ActionError>;

    /// Removes a binding, and says whether it was there. An action may do this. Playbacks that the
    /// binding started carry on.
    fn unbind(&mut self, binding: BindingId) -> bool;

    /// An owner's bindings, in the order added.
    fn bindings(&self, owner: impl Into<Owner>) -> impl Iterator<Item = (BindingId, &Binding)>;

    /// Raises a trigger by hand, and runs the bindings for it in the order added. From inside an
    /// action, it is queued behind the trigger that is running.
    fn fire(&mut self, source: impl Into<Owner>, trigger: Trigger) -> Result<(), ActionError>;

    /// Adds the bindings in `text` to an entity or to the scene: all of them, or none.
    ///
    /// ```
    /// use tierra_addons::actions::WorldActions;
    /// use tierra_core::{Transform, World};
    ///
    /// let mut world = World::new();
    /// let lift = world.spawn(Transform::IDENTITY)?;
    /// let text = r#"[(trigger: Pick, chain: [Set("Transform.translation", [0, 3, 0])])]"#;
    /// world.bind_ron(lift, text)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn bind_ron(
        &mut self,
        owner: impl Into<Owner>,
        text: &str,
    ) -> Result<Vec<BindingId>, ActionError>;

    /// An owner's bindings as text for [`bind_ron`](crate::actions::WorldActions::bind_ron), without their cursors. Entities are
    /// saved by their names, and user code by its registered name.
    fn bindings_to_ron(&self, owner: impl Into<Owner>) -> Result<String, ActionError>;

    /// How the pointer with this number stood when this frame began, if it is in use.
    fn pointer(&self, pointer: u64) -> Option<&Pointer>;

    /// The size of the screen, and the thresholds of gestures.
    fn pointer_settings_mut(&mut self) -> &mut PointerSettings;
}

impl WorldActions for World {
    fn bind(
        &mut self,
        owner: impl Into<Owner>,
        binding: Binding,
    ) -> Result<BindingId, ActionError> {
        run::bind(self, owner, binding)
    }

    fn unbind(&mut self, binding: BindingId) -> bool {
        data::unbind(self, binding)
    }

    fn bindings(&self, owner: impl Into<Owner>) -> impl Iterator<Item = (BindingId, &Binding)> {
        data::bindings(self, owner)
    }

    fn fire(&mut self, source: impl Into<Owner>, trigger: Trigger) -> Result<(), ActionError> {
        run::fire(self, source, trigger)
    }

    fn bind_ron(
        &mut self,
        owner: impl Into<Owner>,
        text: &str,
    ) -> Result<Vec<BindingId>, ActionError> {
        run::bind_ron(self, owner, text)
    }

    fn bindings_to_ron(&self, owner: impl Into<Owner>) -> Result<String, ActionError> {
        run::bindings_to_ron(self, owner)
    }

    fn pointer(&self, pointer: u64) -> Option<&Pointer> {
        gestures::pointer(self, pointer)
    }

    fn pointer_settings_mut(&mut self) -> &mut PointerSettings {
        gestures::pointer_settings_mut(self)
    }
}

/// The methods of a [`Prefab`] for bindings.
pub trait PrefabActions {
    /// Gives a node a binding, which each instance runs with a cursor of its own. It refers to
    /// other nodes by [`Subject::Path`](super::Subject::Path).
    ///
    /// A prefab knows no world, so a wrong property or name is reported only when it is used.
    fn bind(&mut self, node: u32, binding: Binding) -> Result<(), ActionError>;

    /// [`PrefabActions::bind`] for all of the bindings in `text`, or none.
    fn bind_ron(&mut self, node: u32, text: &str) -> Result<(), ActionError>;
}

impl PrefabActions for Prefab {
    fn bind(&mut self, node: u32, binding: Binding) -> Result<(), ActionError> {
        run::bind_node(self, node, binding)
    }

    fn bind_ron(&mut self, node: u32, text: &str) -> Result<(), ActionError> {
        run::bind_node_ron(self, node, text)
    }
}
