//! The tools that are part of Krawl. A skill offers them by name.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum BuiltIn {
    SaveLinkKnowledge,
    ReadLink,
    SearchKnowledge,
    ListItems,
    ReadItem,
    ScanItem,
    EditItem,
    DeleteItem,
    CorrectName,
    ReadDocument,
    SendDocument,
    SaveDocument,
}
