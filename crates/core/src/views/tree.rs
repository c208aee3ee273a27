//! `as=tree`: a folder as an indented tree.
//!
//! The first part of a huge tree would show only one corner of it. So without a `depth`, the tree
//! has as many whole levels as fit the budget, and only those are walked.

use super::input;
use super::view::{Args, Argument, Needs, View, ViewOption};
use crate::limits::MAX_DEPTH;
use crate::masked::{Context, Masked, MaskedFolder, MaskedTree};
use crate::{ChildKind, Result, media, write};

pub(super) static VIEW: View = View {
    needs: Needs::Folder,
    option: Some(ViewOption {
        name: "depth",
        argument: Argument::Number(1, MAX_DEPTH as u64),
        alone: "`depth` needs `as=tree`, as in ?as=tree&depth=2",
    }),
    ..View::conversion("tree", media::PLAIN, apply)
};

pub(super) fn apply(content: Masked, args: &Args, cx: &mut Context) -> Result<Masked> {
    let Masked::Folder(root) = content else { return Err(input::not_a_folder()) };
    // At the maximum depth, walk on, so that the notice can say what lies deeper.
    let depth = args.option.map(|depth| depth as usize).filter(|depth| *depth < MAX_DEPTH);
    let tree = Masked::Tree(match args.option.is_none() && cx.is_last_view {
        false => MaskedTree { root, depth: depth.unwrap_or(usize::MAX) },
        // A trimmed tree has further parts only if its first level is over the budget.
        true if cx.is_later_part => MaskedTree { root, depth: 1 },
        true => trimmed(root, cx)?,
    });
    if cx.is_last_view { Ok(tree) } else { write::whole(tree, cx).map(Masked::Bytes) }
}

/// As many whole levels as fit the budget, and at least the first.
fn trimmed(root: MaskedFolder, cx: &mut Context) -> Result<MaskedTree> {
    let (mut walk, mut folders, mut size) = (root.walk(usize::MAX, cx.cancel), Vec::new(), 0);
    let mut notice = None;
    while let Some(folder) = walk.next_folder()? {
        let level = folder.path.len();
        size += folder.children.iter().map(|one| write::tree_line(level, one).len()).sum::<usize>();
        folders.push((folder.path, folder.children));
        if level > 0 && size > cx.budget.text {
            folders.retain(|(path, _)| path.len() < level);
            let deepest = folders.iter().filter(|(path, _)| path.len() + 1 == level);
            let children = deepest.flat_map(|(_, children)| children);
            let unopened = children.filter(|child| child.kind == ChildKind::Folder).count();
            notice = Some(format!(
                "To fit the budget, the tree stops at depth {level}: the contents of {unopened} folders \
                 were left out. Read a subfolder with as=tree, or add depth={MAX_DEPTH} for all of it in parts."
            ));
            break;
        }
    }
    cx.notify(notice.into_iter().chain(walk.notices()));
    Ok(MaskedTree::of_listed(folders))
}
