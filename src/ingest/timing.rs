//! Checks the time that a model gives for a key point against the transcript.

use std::collections::{HashMap, HashSet};

use crate::{domain::Segment, text::analysis::term_set};

/// A point is made over a few segments, and its words are looked for in this many.
const SEGMENTS_PER_POINT: usize = 3;
const NEAR_SECONDS: f64 = 20.0;

pub struct Timeline<'a> {
    segments: &'a [Segment],
    terms: Vec<HashSet<String>>,
}

impl<'a> Timeline<'a> {
    pub fn new(segments: &'a [Segment]) -> Self {
        Self { segments, terms: segments.iter().map(|segment| term_set(&segment.text)).collect() }
    }

    /// The start of the segment in which `point` is made, or `None` if that cannot be told.
    ///
    /// The model's time stands unless the point's words are clearly somewhere else. A point in
    /// another language has no words to go by, so its time need only be within the recording.
    pub fn place(&self, point: &str, claimed: Option<f64>) -> Option<f64> {
        let wanted = term_set(point);
        let rarity: HashMap<&String, f64> = (wanted.iter())
            .map(|term| {
                (
                    term,
                    1.0 / self.terms.iter().filter(|terms| terms.contains(term)).count().max(1)
                        as f64,
                )
            })
            .collect();
        let shared = |run: &[HashSet<String>]| -> f64 {
            rarity
                .iter()
                .filter(|(term, _)| run.iter().any(|terms| terms.contains(**term)))
                .map(|(_, rarity)| rarity)
                .sum()
        };
        // The segment's own words count twice, so that the point starts where its words do.
        let support = |index: usize| {
            let run = &self.terms[index..self.terms.len().min(index + SEGMENTS_PER_POINT)];
            shared(run) + shared(&run[..1])
        };
        let best_of = |indices: &mut dyn Iterator<Item = usize>| {
            indices
                .map(|index| (index, support(index)))
                .reduce(|best, next| if next.1 > best.1 + 1e-9 { next } else { best })
        };

        let (anywhere, most) = best_of(&mut (0..self.segments.len()))?;
        let is_clear = most >= rarity.values().sum::<f64>() * 0.6 && most > 0.0;
        let last = self.segments.last()?;
        let Some(claimed) = claimed.filter(|time| (0.0..=last.end).contains(time)) else {
            return is_clear.then(|| self.segments[anywhere].start);
        };
        // Times are shown to the model in whole seconds.
        let stated = self
            .segments
            .partition_point(|segment| segment.start < claimed.floor() + 1.0)
            .saturating_sub(1);
        let is_near = |index: &usize| (self.segments[*index].start - claimed).abs() <= NEAR_SECONDS;
        let index = match best_of(&mut (0..self.segments.len()).filter(is_near)) {
            _ if !is_clear => stated,
            Some((near, support)) if support >= most * 0.6 => near,
            _ => anywhere,
        };
        Some(self.segments[index].start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_kept_moved_or_dropped() {
        let lines = [
            "Welcome to the studio.",
            "The softbox goes left.",
            "Now a word on lenses.",
            "A reflector fills the shadow.",
        ];
        let segments: Vec<_> = (0..)
            .zip(lines)
            .map(|(n, text)| Segment {
                start: f64::from(n) * 60.5,
                end: f64::from(n) * 60.5 + 9.0,
                text: text.into(),
            })
            .collect();
        let timeline = Timeline::new(&segments);
        assert_eq!(timeline.place("Put the softbox on the left", Some(62.0)), Some(60.5));
        assert_eq!(timeline.place("Fill shadows with a reflector", Some(3.0)), Some(181.5));
        assert_eq!(timeline.place("Fill shadows with a reflector", Some(9000.0)), Some(181.5));
        assert_eq!(timeline.place("柔光箱放在左边", Some(60.0)), Some(60.5));
        assert_eq!(timeline.place("柔光箱放在左边", Some(9000.0)), None);
    }
}
