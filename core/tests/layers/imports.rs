//! Which file of a crate names something that another defines, by a `use` or by a path.

use std::collections::{BTreeMap, BTreeSet};

use syn::{Item, UseTree, Visibility, visit::Visit};

/// The path of a file's module, such as `["tree", "links"]`.
pub type Module = Vec<String>;

#[derive(Default)]
struct File {
    /// Its child modules, in the order declared.
    children: Vec<String>,
    /// What each name that it imports or re-exports stands for.
    names: BTreeMap<String, Vec<String>>,
    /// The paths that its own code depends on. Re-exports are not among them.
    paths: Vec<Vec<String>>,
}

pub struct Crate {
    files: BTreeMap<Module, File>,
}

impl Crate {
    pub fn new(sources: &BTreeMap<Module, String>) -> Self {
        let read = |(module, source): (&Module, &String)| {
            let mut file = File::default();
            file.visit_file(&syn::parse_file(source).unwrap());
            (module.clone(), file)
        };
        Crate { files: sources.iter().map(read).collect() }
    }

    /// The layers are the children of `parent`, in the order declared.
    pub fn imports_of_later_layers(&self, parent: &Module) -> Vec<String> {
        let layers = &self.files[parent].children;
        let layer = |module: &Module| {
            let child = module.strip_prefix(&parent[..])?.first()?;
            layers.iter().position(|name| name == child)
        };
        let is_later =
            |(from, to): &(Module, Module)| layer(from).is_some() && layer(to) > layer(from);
        let later = self.imports().into_iter().filter(is_later);
        later.map(|(from, to)| format!("{} imports {}", from.join("::"), to.join("::"))).collect()
    }

    pub fn mutual_imports(&self) -> Vec<String> {
        let imports = self.imports();
        let mutual =
            imports.iter().filter(|(a, b)| a < b && imports.contains(&(b.clone(), a.clone())));
        mutual.map(|(a, b)| format!("{} and {}", a.join("::"), b.join("::"))).collect()
    }

    fn imports(&self) -> BTreeSet<(Module, Module)> {
        let of_file = |(module, file): (&Module, &File)| -> Vec<_> {
            let homes = file.paths.iter().filter_map(|path| self.home_of(module, path));
            homes.map(|home| (module.clone(), home)).collect()
        };
        self.files.iter().flat_map(of_file).collect()
    }

    /// The file that defines what `path` names in `module`; `None` if it is another crate's.
    fn home_of(&self, module: &Module, path: &[String]) -> Option<Module> {
        let mut at = module.clone();
        for (position, name) in path.iter().enumerate() {
            let file = self.files.get(&at)?;
            match name.as_str() {
                "crate" => at.clear(),
                "super" => _ = at.pop(),
                "self" => {}
                _ if file.children.contains(name) => at.push(name.clone()),
                _ => match file.names.get(name).filter(|target| target[0] != *name) {
                    Some(target) => {
                        return self.home_of(&at, &[target, &path[position + 1..]].concat());
                    }
                    None => return (position > 0).then_some(at),
                },
            }
        }
        // A module by itself is only a prefix for later paths.
        None
    }
}

impl File {
    fn add_use(&mut self, prefix: &[String], tree: &UseTree, is_reexport: bool) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(part) => {
                return self.add_use(&with(&part.ident), &part.tree, is_reexport);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.add_use(prefix, tree, is_reexport));
            }
            UseTree::Name(name) if name.ident == "self" => {
                (prefix.last().unwrap().clone(), prefix.to_vec())
            }
            UseTree::Name(name) => (name.ident.to_string(), with(&name.ident)),
            UseTree::Rename(name) => (name.rename.to_string(), with(&name.ident)),
            UseTree::Glob(_) => ("*".into(), [prefix, &["*".into()]].concat()),
        };
        self.paths.extend((!is_reexport).then(|| path.clone()));
        self.names.extend((name != "*").then_some((name, path)));
    }
}

impl Visit<'_> for File {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Use(item) => {
                self.add_use(&[], &item.tree, !matches!(item.vis, Visibility::Inherited))
            }
            // Modules written in place are tests, or lists of re-exports.
            Item::Mod(item) => {
                self.children.extend(item.content.is_none().then(|| item.ident.to_string()))
            }
            _ => syn::visit::visit_item(self, item),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|part| part.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }
}
