//! Checks the node graph and puts a scene's nodes in order. Nothing recurses.
//!
//! The order is breadth first, as in the world's storage, which makes rigs quickest to pose.

use super::document::Document;
use super::schema::{Node, item};
use crate::error::{At, Result, fail};

/// A node of the file that gets a place in the prefab.
pub struct Placed {
    pub node: usize,
    pub parent: Option<usize>,
    /// False for a joint, or its ancestor, that a skin needs but the scene leaves out.
    pub in_scene: bool,
}

/// Without a scene, every tree in the file is taken.
pub fn order(document: &Document, scene: Option<usize>) -> Result<Vec<Placed>> {
    let root = &document.root;
    let nodes = &root.nodes;
    let parents = find_parents(nodes)?;
    check_for_cycles(nodes)?;
    let listed: Vec<usize> = match scene {
        Some(scene) => root.scenes[scene].nodes.clone(),
        None => (0..nodes.len()).filter(|&node| parents[node].is_none()).collect(),
    };
    for &node in &listed {
        item(nodes, node, "nodes").at(format_args!("scenes[{}]", scene.unwrap_or(0)))?;
    }

    let parent_in_scene = find_parents_under(nodes, &listed)?;
    let mut placed = vec![false; nodes.len()];
    let mut order = Vec::new();
    for &top in &listed {
        if parent_in_scene[top].is_some() || placed[top] {
            document
                .warnings
                .add(format_args!("nodes[{top}] is in the scene twice and appears once"));
            continue;
        }
        placed[top] = true;
        order.push(Placed { node: top, parent: None, in_scene: true });
    }
    let mut done = 0;
    while let Some(&Placed { node, .. }) = order.get(done) {
        done += 1;
        for &child in &nodes[node].children {
            if !std::mem::replace(&mut placed[child], true) {
                order.push(Placed { node: child, parent: Some(node), in_scene: true });
            }
        }
    }

    let skins: std::collections::BTreeSet<_> =
        order.iter().filter_map(|it| nodes[it.node].skin).collect();
    for skin in skins {
        for &joint in &item(&root.skins, skin, "skins")?.joints {
            item(nodes, joint, "nodes").at(format_args!("skins[{skin}].joints"))?;
            let lineage = std::iter::successors(Some(joint), |&node| parents[node]);
            let missing: Vec<_> = lineage.take_while(|&node| !placed[node]).collect();
            for &node in missing.iter().rev() {
                placed[node] = true;
                order.push(Placed { node, parent: parents[node], in_scene: false });
            }
        }
    }
    Ok(order)
}

fn find_parents(nodes: &[Node]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (parent, node) in nodes.iter().enumerate() {
        for &child in &node.children {
            item(nodes, child, "nodes").at(format_args!("nodes[{parent}].children"))?;
            parents[child].get_or_insert(parent);
        }
    }
    Ok(parents)
}

/// Parents among the descendants of `tops` alone, since other scenes may share nodes.
fn find_parents_under(nodes: &[Node], tops: &[usize]) -> Result<Vec<Option<usize>>> {
    let (mut parents, mut seen) = (vec![None; nodes.len()], vec![false; nodes.len()]);
    let mut pending = tops.to_vec();
    while let Some(node) = pending.pop() {
        if std::mem::replace(&mut seen[node], true) {
            continue;
        }
        for &child in &nodes[node].children {
            if let Some(other) = parents[child].replace(node).filter(|&other| other != node) {
                fail!(
                    Malformed,
                    "nodes[{child}] has two parents, nodes[{other}] and nodes[{node}]"
                );
            }
            pending.push(child);
        }
    }
    Ok(parents)
}

fn check_for_cycles(nodes: &[Node]) -> Result<()> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        NotYet,
        Open,
        Done,
    }
    let mut visits = vec![Visit::NotYet; nodes.len()];
    for start in 0..nodes.len() {
        if visits[start] != Visit::NotYet {
            continue;
        }
        visits[start] = Visit::Open;
        let mut path = vec![(start, nodes[start].children.iter())];
        while let Some((node, children)) = path.last_mut() {
            match children.next().map(|&child| (child, visits[child])) {
                Some((child, Visit::Open)) => {
                    fail!(
                        Cycle,
                        "node cycle: nodes[{child}] is its own ancestor, as a child of nodes[{node}]"
                    )
                }
                Some((child, Visit::NotYet)) => {
                    visits[child] = Visit::Open;
                    path.push((child, nodes[child].children.iter()));
                }
                Some((_, Visit::Done)) => {}
                None => {
                    visits[*node] = Visit::Done;
                    path.pop();
                }
            }
        }
    }
    Ok(())
}
