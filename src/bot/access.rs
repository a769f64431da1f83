//! Works out what a request may see and do. Membership and permissions are asked of the platform
//! each time, and whatever cannot be confirmed stays hidden.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use futures::future::join_all;

use super::{Channel, Inquiry, Rank, Reach, Survey, visits::RecentVisits};
use crate::{
    config::Config,
    domain::{
        Account, Command, Inbound, LibraryId, Platform, Request, ShelfId, Standing, Trust, View,
    },
    store::{Party, Store},
};

/// That someone is not in a group is believed for this long. That they are is never kept.
const OUTSIDER_TIME: Duration = Duration::from_secs(300);

pub struct Access {
    pub config: Arc<Config>,
    pub store: Store,
    pub channels: Vec<Arc<dyn Channel>>,
    /// By person and group, since when.
    outsiders: Mutex<HashMap<(Account, Account), Instant>>,
    /// What each person was last found to be in each library, and when.
    pub(super) visits: Mutex<RecentVisits>,
}

/// A group's shelves, as one reply's readers find them.
pub(super) struct Sight {
    pub rank: Rank,
    pub here: ShelfId,
    shelves: Vec<(ShelfId, Reach)>,
}

/// The shelves of teams that a reply may draw on.
#[derive(Default)]
pub(super) struct Borrowed {
    pub libraries: HashSet<LibraryId>,
    shelves: Vec<ShelfId>,
    is_partial: bool,
}

impl Access {
    pub fn new(config: Arc<Config>, store: Store, channels: Vec<Arc<dyn Channel>>) -> Self {
        Self { config, store, channels, outsiders: Mutex::default(), visits: Mutex::default() }
    }

    pub fn channel(&self, platform: Platform) -> Result<&Arc<dyn Channel>> {
        let mut channels = self.channels.iter();
        channels
            .find(|channel| channel.platform() == platform)
            .with_context(|| format!("there is no {platform} token"))
    }

    /// A person's accounts and the most that any of them is trusted. `None` for a stranger.
    pub(super) async fn person(&self, account: Account) -> Result<(Vec<Party>, Option<Trust>)> {
        let mut parties = self.store.linked(account).await?;
        parties.retain(|party| !party.is_group);
        let trust = parties.iter().map(|party| self.config.trust(party.account, party.trust)).max();
        Ok((parties, trust))
    }

    /// `None` if the sender is to be turned away.
    pub async fn standing(&self, inbound: &Inbound) -> Result<Option<Standing>> {
        let (own, trust) = self.person(inbound.sender).await?;
        let others =
            own.iter().map(|party| party.account).filter(|account| *account != inbound.sender);
        let accounts = [inbound.sender].into_iter().chain(others).collect();
        match (inbound.chat.group(), own.first().zip(trust)) {
            (Some(group), _) => {
                self.in_group(inbound, group, accounts, trust.unwrap_or(Trust::Guest)).await
            }
            (None, Some((own, trust))) => {
                self.in_private(inbound, own.library, accounts, trust).await
            }
            (None, None) => Ok(None),
        }
    }

    async fn in_group(
        &self,
        inbound: &Inbound,
        group: Account,
        accounts: Vec<Account>,
        trust: Trust,
    ) -> Result<Option<Standing>> {
        let Some(party) = self.store.party(group).await?.filter(Party::is_approved_group) else {
            return Ok(None);
        };
        let mut partners = self.store.linked(party.account).await?;
        partners.retain(|partner| partner.account != party.account);
        // A message from before a group's upgrade names the group by its former id.
        let person = if inbound.sender == group { party.account } else { inbound.sender };
        let (sight, borrowed) = tokio::join!(
            self.look(&party, Some(person.id), Some(inbound.chat.id)),
            self.open_shelves(&partners)
        );
        let sight = sight?;
        // Someone who has left, or is only looking in, can still press buttons or comment.
        if sight.rank == Rank::Outsider
            && inbound.is_addressed
            && inbound.request != Request::Joined
        {
            return Ok(None);
        }
        let is_open = sight.shelves.contains(&(sight.here, Reach::Open));
        let mut writable = sight.within(&[if is_open { Reach::Open } else { Reach::Alike }]);
        writable.extend(borrowed.shelves.iter().filter(|_| is_open));
        let view = View {
            library: party.library,
            settings: party.settings,
            shelf: sight.here,
            writable,
            readable: [sight.readable(), borrowed.shelves].concat(),
            accounts,
            is_admin: sight.rank == Rank::Admin,
        };
        let explains = matches!(
            inbound.request,
            Request::Joined
                | Request::Command(
                    Command::Start | Command::Help | Command::Status | Command::Approve,
                    _
                )
        );
        let is_deaf = explains && self.channel(group.platform)?.is_deaf(party.account.id).await;
        Ok(Some(Standing {
            payer: view.shelf,
            view,
            trust,
            is_partial: borrowed.is_partial,
            is_deaf,
        }))
    }

    async fn in_private(
        &self,
        inbound: &Inbound,
        library: LibraryId,
        accounts: Vec<Account>,
        trust: Trust,
    ) -> Result<Option<Standing>> {
        let mut view = View { accounts, ..self.store.whole_library(library).await? };
        // What an inline search finds is made to be posted anywhere.
        let teams = match inbound.request {
            Request::Inline(_) => Borrowed::default(),
            _ => self.teams(&view.accounts).await?,
        };
        let payer = match teams.shelves.first() {
            _ if trust > Trust::Guest || inbound.request.is_about_linking() => view.shelf,
            Some(team) => *team,
            None if teams.is_partial => bail!("a platform did not say whether they are in a team"),
            None => return Ok(None),
        };
        view.readable.extend(teams.shelves);
        Ok(Some(Standing { view, trust, payer, is_partial: teams.is_partial, is_deaf: false }))
    }

    /// Also true if a platform does not say, so that a fault loses no message.
    pub(super) async fn may_be_in_a_team(&self, person: Account) -> Result<bool> {
        let teams = self.teams(&[person]).await?;
        Ok(teams.is_partial || !teams.shelves.is_empty())
    }

    pub(super) fn saw(&self, person: Account, group: Account) {
        self.outsiders().remove(&(person, group));
    }

    /// What the person with these accounts can read in the libraries of the groups that they are in.
    pub(super) async fn teams(&self, accounts: &[Account]) -> Result<Borrowed> {
        let groups = self.store.parties(true).await?;
        self.outsiders().retain(|_, since| since.elapsed() < OUTSIDER_TIME);
        let asked: Vec<(&Party, Account)> = (groups
            .iter()
            .filter(|group| group.is_approved_group()))
        .filter_map(|group| {
            Some((group, *accounts.iter().find(|own| own.platform == group.account.platform)?))
        })
        .filter(|(group, person)| !self.outsiders().contains_key(&(*person, group.account)))
        .collect();
        let sights =
            join_all(asked.iter().map(|(group, person)| self.look(group, Some(person.id), None)))
                .await;

        let (mut found, mut joined, mut libraries) =
            (Borrowed::default(), HashSet::new(), HashSet::new());
        for ((group, person), sight) in asked.into_iter().zip(sights) {
            match sight {
                Ok(sight) if sight.rank == Rank::Outsider => {
                    self.outsiders().insert((person, group.account), Instant::now());
                }
                sight => {
                    if sight.is_ok() {
                        joined.insert(group.account);
                        libraries.insert(group.library);
                    }
                    found.add(sight.map(|sight| sight.readable()));
                }
            }
        }
        let is_partner =
            |group: &Party| libraries.contains(&group.library) && !joined.contains(&group.account);
        let partners = self
            .open_shelves(
                &groups.iter().filter(|group| is_partner(group)).cloned().collect::<Vec<_>>(),
            )
            .await;
        Ok(Borrowed {
            libraries,
            shelves: [found.shelves, partners.shelves].concat(),
            is_partial: found.is_partial || partners.is_partial,
        })
    }

    /// What these groups share with the groups that they are linked to.
    async fn open_shelves(&self, groups: &[Party]) -> Borrowed {
        let mut found = Borrowed::default();
        for sight in join_all(groups.iter().map(|group| self.look(group, None, None))).await {
            found.add(sight.map(|sight| sight.within(&[Reach::Open])));
        }
        found
    }

    pub(super) async fn look(
        &self,
        group: &Party,
        person: Option<i64>,
        chat: Option<i64>,
    ) -> Result<Sight> {
        let mut stored = self.store.shelves(group.library).await?;
        stored.retain(|shelf| shelf.account == Some(group.account));
        let rooms = stored.iter().filter_map(|shelf| Some((shelf.room?, shelf.is_open))).collect();
        let inquiry = Inquiry { group: group.account.id, person, chat, rooms };
        let survey = match self.channel(group.account.platform) {
            Ok(channel) => channel.survey(&inquiry).await?,
            Err(_) => Survey::blind(&inquiry),
        };
        for (&room, &reach) in &survey.rooms {
            let is_open = reach == Reach::Open;
            if !stored.iter().any(|shelf| (shelf.room, shelf.is_open) == (Some(room), is_open)) {
                stored.retain(|shelf| shelf.room != Some(room));
                stored.push(self.store.note_room(group.account, room, is_open).await?);
            }
        }
        let here = stored
            .iter()
            .find(|shelf| shelf.room == survey.here)
            .context("the group has no shelf")?
            .id;
        let shelves = stored.iter().map(|shelf| {
            let last_known = if shelf.is_open { Reach::Open } else { Reach::Closed };
            (
                shelf.id,
                shelf.room.and_then(|room| survey.rooms.get(&room).copied()).unwrap_or(last_known),
            )
        });
        Ok(Sight { rank: survey.rank, here, shelves: shelves.collect() })
    }

    fn outsiders(&self) -> MutexGuard<'_, HashMap<(Account, Account), Instant>> {
        self.outsiders.lock().expect("not poisoned")
    }
}

impl Sight {
    pub fn within(&self, reaches: &[Reach]) -> Vec<ShelfId> {
        self.shelves
            .iter()
            .filter(|(_, reach)| reaches.contains(reach))
            .map(|(shelf, _)| *shelf)
            .collect()
    }

    pub fn readable(&self) -> Vec<ShelfId> {
        self.within(&[Reach::Open, Reach::Alike, Reach::Readable])
    }
}

impl Borrowed {
    fn add(&mut self, shelves: Result<Vec<ShelfId>>) {
        match shelves {
            Ok(shelves) => self.shelves.extend(shelves),
            Err(error) => {
                tracing::warn!("a team's library is left out of a reply: {error:#}");
                self.is_partial = true;
            }
        }
    }
}
