//! Rendering several resources within one budget.

use super::Pager;
use super::resolved::{Bundle, Member, Resolved};
use crate::limits::MAX_WHOLE;
use crate::masked::{Masked, MaskedFile};
use crate::views::{Cost, Needs, Plan};
use crate::{Budget, Cancel, Data, Error, Limits, Part, Reply, Result, media};

/// The least that a member gets, so that a large bundle still shows something of each.
const MIN_SHARE: usize = 256;
/// Room for a member's heading and its "continues at" line, not counting their two URIs.
const MEMBER_OVERHEAD: usize = 160;

/// A member's URI, and as much of the member as fits its share.
type Rendered = (Option<String>, Result<Reply>);

impl Pager {
    pub(super) fn bundle(&self, bundle: Bundle, mut plan: Plan, cancel: &Cancel) -> Result<Reply> {
        // Views apply to what the caller would get without them: the joined text, or each item.
        let wants_items = match self.budget.is_preview && plan.is_empty() {
            true => self.from.is_none() || self.member_to_continue().is_some(),
            false => plan.needs(Needs::Original) && plan.cost() != Cost::Convert,
        };
        let is_joined = bundle.is_joined && !wants_items;
        let mut for_members = if is_joined { Plan::default() } else { plan.clone() };
        for_members.encoding = plan.encoding.take();
        let members = bundle.members.into_iter().map(|member| Member {
            content: member.content.map(|content| content.with_plan(for_members.clone())),
            ..member
        });
        if let Some(key) = self.member_to_continue() {
            let found = members.enumerate().find(|(index, member)| member.key(*index) == key);
            let (_, member) = found.ok_or_else(Error::changed)?;
            return self.for_member(key, self.budget).render(member.content?, cancel);
        } else if !is_joined {
            return separate(self.share(members.collect(), cancel)?);
        }

        let mut sharing = self.clone();
        sharing.budget.is_preview = false;
        sharing.converts_documents |= plan.needs(Needs::Document);
        if !plan.is_plain() {
            (sharing.is_whole, sharing.budget.text) = (true, MAX_WHOLE);
        }
        let (text, others) = join(sharing.share(members.collect(), cancel)?)?;
        let joined = Masked::Bytes(MaskedFile::generated(text, media::MARKDOWN));
        let mut reply = self.render_one(joined, &plan, cancel)?;
        if self.from.is_none() {
            match others.parts.len() {
                _ if plan.is_plain() => reply.parts.extend(others.parts),
                0 => {}
                count => reply.notices.push(format!(
                    "This view leaves out the bundle's binary members ({count}). `as=text` converts those that are documents."
                )),
            }
            reply.notices.extend(others.notices);
        }
        Ok(Reply { has_failures: others.has_failures, ..reply })
    }

    fn for_member(&self, key: u32, budget: Budget) -> Self {
        Self { budget, members: [self.members.as_slice(), &[key]].concat(), ..self.clone() }
    }

    /// Renders the members from small to large, so that large ones get the room that is left over.
    fn share(&self, members: Vec<Member>, cancel: &Cancel) -> Result<Vec<Rendered>> {
        let overhead = MEMBER_OVERHEAD + self.uri.to_string().len();
        let heading = |member: &Member| overhead + member.uri.as_ref().map_or(0, String::len);
        let mut left = self.budget;
        left.text = left.text.saturating_sub(members.iter().map(heading).sum());

        let size = |member: &Member| member.content.as_ref().map_or(0, Resolved::likely_size);
        let mut waiting = Vec::from_iter(members.into_iter().enumerate());
        waiting.sort_by_key(|(_, member)| std::cmp::Reverse(size(member)));
        let min_share = MIN_SHARE.min(self.budget.text).max(Limits::MIN_PART);
        let mut done = Vec::new();
        while let Some((index, member)) = waiting.pop() {
            cancel.check()?;
            let budget = Budget { text: (left.text / (waiting.len() + 1)).max(min_share), ..left };
            let pager = Self { from: None, ..self.for_member(member.key(index), budget) };
            let reply = member.content.and_then(|content| pager.render(content, cancel));
            for part in reply.iter().flat_map(|reply| &reply.parts) {
                match &part.data {
                    Data::Text(text) => left.text = left.text.saturating_sub(text.len()),
                    Data::Blob(bytes) => left.blob = left.blob.saturating_sub(bytes.len()),
                }
            }
            done.push((index, (member.uri, reply)));
        }
        done.sort_by_key(|(index, _)| *index);
        Ok(done.into_iter().map(|(_, rendered)| rendered).collect())
    }
}

/// One item for each member. A member that failed becomes a notice, unless all failed.
fn separate(members: Vec<Rendered>) -> Result<Reply> {
    let (mut all, mut first_error) = (Reply::default(), None);
    for (number, (uri, reply)) in (1..).zip(members) {
        let name = uri.clone().unwrap_or_else(|| format!("Item {number}"));
        all.has_failures |= reply.as_ref().map_or(true, |reply| reply.has_failures);
        match reply {
            Ok(Reply { parts, notices, .. }) => {
                let named = |part: Part| Part { uri: part.uri.or(uri.clone()), ..part };
                all.parts.extend(parts.into_iter().map(named));
                all.notices.extend(notices.iter().map(|notice| format!("{name}: {notice}")));
            }
            Err(error) => {
                all.notices.push(format!("{name} could not be read: {error}"));
                first_error.get_or_insert(error);
            }
        }
    }
    first_error.filter(|_| all.parts.is_empty()).map_or(Ok(all), Err)
}

/// The text members under their headings, and a reply with the blobs and notices.
fn join(members: Vec<Rendered>) -> Result<(String, Reply)> {
    let (mut joined, mut cut) = (String::new(), 0);
    for (uri, reply) in &members {
        let gap = if joined.is_empty() { "" } else { "\n" };
        joined += &format!("{gap}## {}\n\n", uri.as_deref().unwrap_or_default());
        joined.extend(reply.as_ref().err().map(|error| format!("[Could not be read: {error}]\n")));
        cut += usize::from(reply.as_ref().is_ok_and(|reply| reply.next().is_some()));
        for Part { data, mime_type, next, .. } in reply.iter().flat_map(|reply| &reply.parts) {
            let text = match data {
                Data::Text(text) => text,
                Data::Blob(_) => &format!("[Binary content ({mime_type}), in an item of its own]"),
            };
            joined += text;
            joined.extend((!joined.ends_with('\n')).then_some('\n'));
            if let Some(next) = next {
                joined += &format!("[Cut to fit the budget. Continues at {next} ]\n");
            }
        }
    }
    let mut others = separate(members)?;
    others.parts.retain(|part| matches!(part.data, Data::Blob(_)));
    let notice =
        format!("{cut} of the members were cut to fit the budget; each says where it continues.");
    others.notices.extend((cut > 0).then_some(notice));
    Ok((joined, others))
}
