//! How the parts of an Office Open XML file name each other.

use indexmap::IndexMap;

use crate::xml_nodes::Node;

/// The parts that one part refers to, by their IDs.
#[derive(Default)]
pub(crate) struct Relationships(IndexMap<String, Target>);

pub(crate) struct Target {
    /// The last word of the relationship's type, such as `worksheet`.
    pub(crate) kind: String,
    pub(crate) path: String,
}

impl Relationships {
    /// The path of the part that lists the relationships of the part `owner`.
    pub(crate) fn location(owner: &str) -> String {
        let name = owner.rsplit('/').next().unwrap_or_default();
        resolve(owner, &format!("_rels/{name}.rels"))
    }

    /// Takes any node of that list.
    pub(crate) fn add(&mut self, owner: &str, node: &Node) {
        if let Node::Open(b"Relationship", tag) = node {
            let [id, kind, target] =
                ["Id", "Type", "Target"].map(|name| tag.text(name).unwrap_or_default());
            let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
            self.0.insert(id, Target { kind, path: resolve(owner, &target) });
        }
    }

    pub(crate) fn get(&self, id: &str) -> Option<&Target> {
        self.0.get(id)
    }

    pub(crate) fn paths_of(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.0.values().filter(move |target| target.kind == kind).map(|target| &*target.path)
    }

    pub(crate) fn path_of(&self, kind: &str) -> Option<String> {
        self.paths_of(kind).next().map(str::to_owned)
    }
}

fn resolve(owner: &str, target: &str) -> String {
    let folder = owner.rsplit_once('/').filter(|_| !target.starts_with('/')).unwrap_or_default().0;
    let mut path = Vec::new();
    for segment in folder.split('/').chain(target.split('/')) {
        match segment {
            "" | "." => {}
            ".." => drop(path.pop()),
            name => path.push(name),
        }
    }
    path.join("/")
}
