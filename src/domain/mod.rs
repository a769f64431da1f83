//! The words that every other module speaks. Nothing here does I/O.

mod document;
mod failure;
mod ids;
mod inbound;
mod item;
mod passage;
mod progress;
mod reply;

pub use document::{Collection, Details, Document, Gap, Origin, Segment, Source};
pub use failure::{Cause, Failure};
pub use ids::{Account, CollectionId, ItemId, LibraryId, Platform, TurnId};
pub use inbound::{Attachment, Chat, Inbound, Language, Message, Request};
pub use item::{Field, Item, Point, Related, Saved, Summary, UNDO_DAYS};
pub use passage::{Answer, Citation, Filter, Hit, Part, Passage, Sentence};
pub use progress::{Event, Outbox, Progress, Stage, Step};
pub use reply::{Action, Button, Reply, RichText, Span, Style};
