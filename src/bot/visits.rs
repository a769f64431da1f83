//! What someone may see and do in one library, outside a chat. The chat's rules apply.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::Result;

use super::{Access, Rank, Reach};
use crate::domain::{Account, Entry, LibraryId, Saver, Standing, Trust, View};

const RECENT: Duration = Duration::from_secs(10);

pub type RecentVisits = HashMap<(Account, LibraryId), (Instant, Option<Visit>)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    Now,
    /// For what comes in floods, such as keystrokes and covers, which a platform would throttle.
    Recent,
}

#[derive(Clone)]
pub struct Visit {
    /// What is saved here is for the whole team.
    pub standing: Standing,
    pub saver: Option<Saver>,
}

impl Visit {
    /// For changing an item where it is. What a person types by hand comes from no other room.
    pub fn for_editing(&self) -> View {
        let view = &self.standing.view;
        View {
            writable: if view.writable.is_empty() { Vec::new() } else { view.readable.clone() },
            ..view.clone()
        }
    }

    pub fn for_entry(&self, entry: &Entry) -> View {
        if entry.into.is_some() { self.for_editing() } else { self.standing.view.clone() }
    }
}

impl Access {
    /// With no `person`, it is the operator. `None` if they have no place there.
    pub async fn visit(
        &self,
        person: Option<Account>,
        library: LibraryId,
        freshness: Freshness,
    ) -> Result<Option<Visit>> {
        let Some(person) = person else {
            let exists = !self.store.shelves(library).await?.is_empty();
            return Ok(if exists {
                Some(Visit {
                    standing: Standing::operator(self.store.whole_library(library).await?),
                    saver: None,
                })
            } else {
                None
            });
        };
        let recent = || self.visits.lock().expect("not poisoned");
        recent().retain(|_, (since, _)| since.elapsed() < RECENT);
        if let Some((_, visit)) =
            recent().get(&(person, library)).filter(|_| freshness == Freshness::Recent)
        {
            return Ok(visit.clone());
        }
        let visit = self.visit_now(person, library).await?;
        recent().insert((person, library), (Instant::now(), visit.clone()));
        Ok(visit)
    }

    async fn visit_now(&self, person: Account, library: LibraryId) -> Result<Option<Visit>> {
        let (own, trust) = self.person(person).await?;
        let Some((party, trust)) = own.iter().find(|party| party.account == person).zip(trust)
        else {
            return Ok(None);
        };
        let accounts: Vec<Account> = own.iter().map(|party| party.account).collect();
        let visit = |view: View| {
            let standing = Standing {
                trust: trust.max(Trust::Admitted),
                ..Standing::operator(View { accounts: accounts.clone(), ..view })
            };
            Some(Visit {
                standing,
                saver: Some(Saver { name: party.name.clone(), account: Some(person) }),
            })
        };
        if party.library == library {
            return Ok(
                visit(self.store.whole_library(library).await?).filter(|_| trust > Trust::Guest)
            );
        }
        let (mut rank, mut shelf, mut readable, mut writable) =
            (Rank::Outsider, None, Vec::new(), Vec::new());
        for group in self.store.parties(true).await?.iter().filter(|group| group.library == library)
        {
            let own = accounts
                .iter()
                .find(|own| own.platform == group.account.platform && group.is_approved_group());
            let sight = self.look(group, own.map(|own| own.id), None).await?;
            writable.extend(sight.within(&[Reach::Open]));
            readable.extend(sight.readable());
            rank = rank.max(sight.rank);
            shelf = shelf.or((sight.rank > Rank::Outsider).then_some(sight.here));
        }
        let Some(shelf) = shelf else { return Ok(None) };
        Ok(visit(View {
            shelf,
            readable,
            writable,
            is_admin: rank == Rank::Admin,
            ..self.store.whole_library(library).await?
        }))
    }

    /// The libraries that someone can visit, each with its group's or person's name. Their own has none.
    pub async fn libraries(
        &self,
        person: Option<Account>,
    ) -> Result<Vec<(LibraryId, Option<String>)>> {
        let mut parties = self.store.all_parties().await?;
        let mut libraries = Vec::new();
        match person {
            None => libraries.push((LibraryId::HOME, None)),
            Some(person) => {
                let (own, trust) = self.person(person).await?;
                libraries.extend(
                    own.first()
                        .filter(|_| trust > Some(Trust::Guest))
                        .map(|own| (own.library, None)),
                );
                let joined = self
                    .teams(&own.iter().map(|own| own.account).collect::<Vec<_>>())
                    .await?
                    .libraries;
                parties.retain(|party| joined.contains(&party.library));
            }
        }
        for party in parties.into_iter().filter(|party| !party.name.is_empty()) {
            if libraries.iter().all(|(known, _)| *known != party.library) {
                libraries.push((party.library, Some(party.name)));
            }
        }
        Ok(libraries)
    }
}
