//! The words that every other module speaks. Nothing here does I/O.

mod built_in;
mod command;
mod document;
mod entry;
mod failure;
mod ids;
mod inbound;
mod item;
mod meter;
mod on_need;
mod operation;
mod passage;
mod progress;
mod reply;
mod settings;
mod view;

pub use built_in::BuiltIn;
pub use command::Command;
pub use document::{Collection, Details, Document, Gap, Origin, Segment, Source};
pub use entry::{Archived, Content, Entry, Estimate, Fate, Manifest, Saver, Tally};
pub use failure::{Cause, Failure};
pub use ids::{
    Account, BatchId, CodeId, CollectionId, ItemId, LibraryId, PassId, Platform, ShelfId, TurnId,
};
pub use inbound::{Attachment, Chat, Inbound, Interaction, Language, Message, Request, Side};
pub use item::{Field, Item, Point, Related, Saved, Summary, UNDO_DAYS};
pub use meter::{Budget, Meter, Usage};
pub use on_need::OnNeed;
pub use operation::{Dependency, Fault, JobKind};
pub use passage::{Answer, Citation, Filter, Hit, Part, Passage, Sentence};
pub use progress::{Dictation, Event, Outbox, Progress, Stage, Step};
pub use reply::{Action, Button, Reply, RichText, Span, Style, Suggestion};
pub use settings::{Cards, Choice, Detail, Saving, Schedule, Settings};
pub use view::{Standing, Trust, View};
