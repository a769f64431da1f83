//! Random people do random things, and no reply or request to the model may hold an item that one of
//! its readers cannot see. `KRAWL_TEST_SEEDS=20` runs more of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use regex::Regex;
use serde_json::json;

use crate::{
    linking::link,
    support::{
        Say, Team,
        discord::{PRIVATE_THREAD, Readers, Server},
        messenger::{
            Place::{self, Group, Private},
            Role, Shown,
        },
    },
};

const PLATFORMS: [&str; 2] = ["telegram", "discord"];
const GROUPS: [i64; 2] = [10, 20];
/// 1 is the owner, and an admin everywhere. 2 and 3 are invited.
const PEOPLE: std::ops::RangeInclusive<i64> = 1..=5;
const ROOMS: [i64; 6] = [0, 1, 2, 5, 7, PRIVATE_THREAD];
const PAGES: usize = 30;
const STEPS: usize = 150;

type Spot = (&'static str, Place);

/// What is true, kept apart from anything that Krawl works out.
#[derive(Default)]
struct World {
    roles: HashMap<(&'static str, i64, i64), Role>,
    readers: HashMap<(i64, i64), Readers>,
    /// `Private(person)` or `Group(group, 0)`, whose twins on the two platforms are linked.
    links: HashSet<Place>,
    /// By id: its page, and where it was saved.
    items: BTreeMap<i64, (usize, Spot)>,
}

impl World {
    fn role(&self, platform: &'static str, group: i64, person: i64) -> Role {
        self.roles.get(&(platform, group, person)).copied().unwrap_or(Role::Gone)
    }

    fn can_read(&self, person: i64, (platform, place): Spot) -> bool {
        let (group, room) = match place {
            Private(owner) => return person == owner,
            Group(group, room) => (group, room),
        };
        let role = self.role(platform, group, person);
        let passes = |room| match self.readers.get(&(group, room)).unwrap_or(&Readers::Everyone) {
            Readers::Everyone => true,
            Readers::Staff => role == Role::Staff,
            Readers::Only(people) => people.contains(&person),
            Readers::AllBut(one) => *one != person,
        };
        role != Role::Gone
            && (platform == "telegram"
                || role == Role::Admin
                || (passes(room) && Server::parent_of(room).is_none_or(passes)))
    }

    fn is_public(&self, (platform, place): Spot) -> bool {
        let Group(group, room) = place else { return false };
        let is_open = |room| {
            self.readers.get(&(group, room)).is_none_or(|readers| *readers == Readers::Everyone)
        };
        platform == "telegram" || (is_open(room) && Server::parent_of(room).is_none_or(is_open))
    }

    fn may_see(&self, platform: &'static str, person: i64, origin: Spot) -> bool {
        let accounts = PLATFORMS
            .into_iter()
            .filter(|own| *own == platform || self.links.contains(&Private(person)));
        accounts.into_iter().any(|own| match origin.1 {
            _ if own == origin.0 => self.can_read(person, origin),
            Group(group, _) => {
                self.links.contains(&Group(group, 0))
                    && self.is_public(origin)
                    && self.role(own, group, person) != Role::Gone
            }
            Private(_) => false,
        })
    }

    fn may_show(&self, origin: Spot, to: Spot) -> bool {
        match (origin.1, to.1) {
            (_, Private(person)) => self.may_see(to.0, person, origin),
            (Private(_), Group(..)) => false,
            (Group(from, _), Group(group, _)) if origin.0 != to.0 => {
                from == group && self.links.contains(&Group(group, 0)) && self.is_public(origin)
            }
            (Group(from, _), Group(group, _)) => {
                from == group
                    && (self.is_public(origin)
                        || (!self.is_public(to)
                            && PEOPLE
                                .filter(|person| self.can_read(*person, to))
                                .all(|person| self.can_read(person, origin))))
            }
        }
    }

    fn origins(&self, page: usize) -> impl Iterator<Item = Spot> {
        self.items.values().filter(move |(saved, _)| *saved == page).map(|(_, origin)| *origin)
    }
}

fn secret(page: usize) -> String {
    format!("Secret{page}x")
}

fn pages_in(text: &str) -> HashSet<usize> {
    Regex::new(r"(?i)secret(\d+)x")
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].parse().unwrap())
        .collect()
}

#[tokio::test]
async fn nothing_is_shown_to_a_reader_who_may_not_see_it() {
    for seed in 0..std::env::var("KRAWL_TEST_SEEDS").map_or(1, |seeds| seeds.parse().unwrap()) {
        run(seed).await;
    }
}

async fn found_teams(team: &Team, world: &mut World, random: &mut fastrand::Rng) {
    for platform in PLATFORMS {
        let chat = team.on(platform);
        for group in GROUPS {
            chat.add_bot(group, 1);
            chat.next().await;
            for person in PEOPLE {
                let role = if person == 1 {
                    Role::Admin
                } else {
                    random.choice([Role::Gone, Role::Member, Role::Staff]).unwrap()
                };
                chat.set_role(group, person, role);
                world.roles.insert((platform, group, person), role);
            }
        }
        for person in [2, 3] {
            chat.command(Private(1), 1, &format!("/invite {platform}:{person}")).await;
        }
    }
    for group in GROUPS {
        for (room, readers) in [(1, Readers::Staff), (PRIVATE_THREAD, Readers::Only(vec![2, 4]))] {
            team.discord.restrict(group, room, readers.clone());
            world.readers.insert((group, room), readers);
        }
    }
}

async fn change_who_sees_what(team: &Team, world: &mut World, random: &mut fastrand::Rng) {
    let (platform, group, person) =
        (random.choice(PLATFORMS).unwrap(), random.choice(GROUPS).unwrap(), random.i64(2..=5));
    match random.u8(..4) {
        0 | 1 => {
            let role = random
                .choice([Role::Gone, Role::Gone, Role::Member, Role::Staff, Role::Admin])
                .unwrap();
            team.on(platform).set_role(group, person, role);
            world.roles.insert((platform, group, person), role);
        }
        2 => {
            let some = Readers::Only(PEOPLE.filter(|_| random.bool()).collect());
            let room = random.choice([0, 1, 2, PRIVATE_THREAD]).unwrap();
            let kinds = [some, Readers::Everyone, Readers::Staff, Readers::AllBut(person)];
            let readers = kinds[if room == PRIVATE_THREAD { 0 } else { random.usize(..4) }].clone();
            team.discord.restrict(group, room, readers.clone());
            world.readers.insert((group, room), readers);
        }
        _ => {
            let (place, admin) =
                random.choice([(Group(group, 0), 1), (Private(2), 2), (Private(3), 3)]).unwrap();
            if world.links.remove(&place) {
                team.on(platform).command(place, admin, "/unlink").await.has("Unlinked");
            } else {
                link(team, place, admin).await;
                world.links.insert(place);
            }
        }
    }
}

async fn run(seed: u64) {
    let (team, mut world, mut random) =
        (Team::with_model().await, World::default(), fastrand::Rng::with_seed(seed));
    team.model.otherwise(|request| match pages_in(&request.0.to_string()).into_iter().next() {
        Some(page) if request.has("key_points") => Say::text(json!({"summary": secret(page), "key_points": [], "tags": [secret(page)], "category": "baking"})),
        _ => Say::text("See [1], [2] and [3]."),
    });
    // They are all alike, so that each is related to the others and matches every search.
    let page = |page| {
        team.site.article(
            &format!("/{page}"),
            &secret(page),
            &format!("Bake the loaf of bread with steam in a hot oven, says {}.", secret(page)),
        )
    };
    found_teams(&team, &mut world, &mut random).await;

    let mut last_cards: HashMap<Spot, Shown> = HashMap::new();
    let mut shown_elsewhere = 0;
    for step in 0..STEPS {
        if random.u8(..5) == 0 {
            change_who_sees_what(&team, &mut world, &mut random).await;
        }
        let (platform, person) = (random.choice(PLATFORMS).unwrap(), random.i64(PEOPLE));
        let place = Group(random.choice(GROUPS).unwrap(), random.choice(ROOMS).unwrap());
        let place = if random.u8(..4) > 0 && world.can_read(person, (platform, place)) {
            place
        } else {
            Private(person)
        };
        let (chat, here) = (team.on(platform), (platform, place));
        let (posted, item) = (
            random.usize(..PAGES),
            random.i64(1..=world.items.keys().last().map_or(1, |last| *last)),
        );
        let action = random.u8(..12);
        let forged = last_cards.get(&here).filter(|_| action >= 10);
        match (action, forged) {
            (0..=3, _) => {
                _ = chat.send(
                    place,
                    person,
                    crate::support::messenger::Post {
                        text: &page(posted),
                        mentions_bot: action < 2,
                        ..Default::default()
                    },
                )
            }
            (4 | 5, _) => chat.order(place, person, "/ask how do I bake a loaf of bread?"),
            (6 | 7, _) => chat.order(
                place,
                person,
                random.choice(["/search loaf steam", "/recent", "/digest", "/tags"]).unwrap(),
            ),
            (8, _) if platform == "telegram" => {
                team.telegram.search_inline(person, random.choice(["", "loaf steam"]).unwrap())
            }
            (_, Some(card)) => {
                let kind = random
                    .choice(["show_card", "send_text", "offer_edits", "retry", "delete", "delete"])
                    .unwrap();
                chat.send_press(person, card, &json!({kind: item}).to_string());
            }
            _ => chat.order(
                place,
                person,
                &format!("/{} {item}", random.choice(["delete", "rename", "retry"]).unwrap()),
            ),
        }

        let context = format!("seed {seed}, step {step}: {person} did {action} in {here:?}");
        let replies = team.settle(chat).await;
        for reply in &replies {
            let is_inline = action == 8 && platform == "telegram";
            if action < 4 && !reply.buttons.is_empty() {
                if reply.text.contains("Already saved") {
                    assert!(
                        world.origins(posted).any(|origin| world.may_show(origin, here)),
                        "{context}: {reply:?}"
                    );
                } else {
                    let id = reply.buttons[0]
                        .1
                        .trim_matches(|c: char| !c.is_ascii_digit())
                        .parse()
                        .unwrap();
                    world.items.insert(id, (posted, here));
                }
                last_cards.insert(here, reply.clone());
            }
            for page in pages_in(&reply.text) {
                let to = if is_inline { (platform, Private(person)) } else { here };
                let allowed: Vec<Spot> = world
                    .origins(page)
                    .filter(|origin| {
                        world.may_show(*origin, to) && (!is_inline || origin.1 == to.1)
                    })
                    .collect();
                assert!(
                    !allowed.is_empty(),
                    "{context}: page {page} of {:?} is in {reply:?}",
                    world.origins(page).collect::<Vec<_>>()
                );
                shown_elsewhere += usize::from(!allowed.contains(&here));
            }
            assert!(reply.place == place || reply.is_aside, "{context}: {reply:?}");
        }
        for page in team.model.take().iter().flat_map(|request| pages_in(&request.0.to_string())) {
            assert!(
                world.origins(page).any(|origin| world.may_show(origin, here)),
                "{context}: the model was given page {page}"
            );
        }
        if replies.iter().any(|reply| reply.text.starts_with("Deleted")) {
            world.items.remove(&item);
        }
    }
    assert!(
        shown_elsewhere > STEPS / 5,
        "seed {seed}: only {shown_elsewhere} items were shown away from where they were saved"
    );
}
