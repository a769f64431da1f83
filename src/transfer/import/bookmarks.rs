//! The HTML that browsers and most bookmark services export, and Pocket's older one.

use dom_query::{Document, NodeRef};

use super::{link, moment, split_tags, words};
use crate::domain::Entry;

pub fn read(html: &str) -> Vec<Entry> {
    let page = Document::from(html);
    let entry = |anchor: &NodeRef| {
        let attribute =
            |names: &[&str]| names.iter().find_map(|name| anchor.attr(name)).unwrap_or_default();
        let described = anchor
            .parent()
            .and_then(|term| term.next_element_sibling())
            .filter(|next| next.has_name("dd"));
        let mut folders: Vec<String> =
            anchor.ancestors_it(None).filter_map(|list| folder_of(&list)).collect();
        folders.reverse();
        Entry {
            title: words(&anchor.text()),
            tags: split_tags(&attribute(&["tags"]), &[',']),
            folder: words(&folders.join("/")),
            note: described.and_then(|note| words(&note.immediate_text())),
            saved_at: moment(&attribute(&["add_date", "time_added"])),
            ..link(&attribute(&["href"])).into()
        }
    };
    page.select("a[href*=':']").nodes().iter().map(entry).collect()
}

/// A folder's heading is just before its list, or before the description that the list has fallen into.
fn folder_of(list: &NodeRef) -> Option<String> {
    let holder = list.parent().filter(|_| list.has_name("dl"))?;
    let term = if holder.has_name("dd") { holder.prev_element_sibling()? } else { holder };
    let heading = term.first_element_child().filter(|heading| heading.has_name("h3"))?;
    // The browser's own folders say nothing of what is in them.
    words(&heading.text()).filter(|_| {
        !heading.has_attr("personal_toolbar_folder")
            && !heading.has_attr("unfiled_bookmarks_folder")
    })
}
