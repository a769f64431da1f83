//! Times each token by where the decoder listened as it chose it.

/// The frames, below `frames` and never going back, that were listened to hardest in all.
pub fn frames_of(gazes: &[impl AsRef<[f32]>], frames: usize) -> Vec<usize> {
    // For each token and frame, the best total of the tokens so far if that one is at that frame.
    let mut totals: Vec<Vec<f32>> = Vec::with_capacity(gazes.len());
    for gaze in gazes {
        let mut best_before = 0.0_f32;
        let total = |(frame, weight): (usize, &f32)| {
            best_before = best_before.max(totals.last().map_or(0.0, |before| before[frame]));
            best_before + weight
        };
        let row = gaze.as_ref().iter().take(frames).enumerate().map(total).collect();
        totals.push(row);
    }
    let mut latest = frames;
    let best = |row: &Vec<f32>| {
        let allowed = row.iter().take(latest + 1).enumerate();
        latest = allowed.max_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(frame, _)| frame);
        latest
    };
    let mut path: Vec<usize> = totals.iter().rev().map(best).collect();
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glance_ahead_or_past_the_end_does_not_move_a_token() {
        let gazes = [
            vec![0.4, 0.0, 0.0, 0.6, 0.0],
            vec![0.0, 0.9, 0.1, 0.0, 0.0],
            vec![0.0, 0.0, 0.3, 0.0, 0.7],
        ];
        assert_eq!(frames_of(&gazes, 4), [0, 1, 2]);
    }
}
