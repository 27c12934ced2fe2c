//! The decoders against a list of every tag sequence.

use super::{Lattice, Pruning};
use crate::Control;

/// Whole scores make sums exact and ties common. Some transitions between tags are forbidden, but
/// never those into tag 0, so that a path always exists.
fn for_each_lattice(check: impl Fn(&Lattice, &[f64])) {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..200 {
        let (length, tag_count) = (random.usize(1..=4), random.usize(1..=4));
        let emissions =
            Vec::from_iter((0..length * tag_count).map(|_| f64::from(random.i8(-3..=3))));
        let transitions = Vec::from_iter((0..(tag_count + 1).pow(2)).map(|entry| {
            let may_be_forbidden = (1..tag_count).contains(&(entry % (tag_count + 1)));
            match may_be_forbidden && random.u8(..4) == 0 {
                true => f64::NEG_INFINITY,
                false => f64::from(random.i8(-3..=3)),
            }
        }));
        let lattice = Lattice {
            tag_count,
            emissions: &emissions,
            transitions: &transitions,
        };
        let (mut best, mut pruned) = (Vec::new(), Vec::new());
        lattice.forward(None, &mut best);
        lattice.forward(Pruning::of(&transitions).as_ref(), &mut pruned);
        assert_eq!(best, pruned);
        check(&lattice, &best);
    }
}

fn score(lattice: &Lattice, tags: &[u32]) -> f64 {
    let ends = lattice.tag_count;
    let transition = |from: usize, to: usize| lattice.transitions[from * (ends + 1) + to];
    let (mut previous, mut sum) = (ends, 0.0);
    for (emissions, &tag) in lattice.emissions.chunks(ends).zip(tags) {
        sum += transition(previous, tag as usize) + emissions[tag as usize];
        previous = tag as usize;
    }
    sum + transition(previous, ends)
}

/// The allowed ones with their scores, the best first.
fn all_sequences(lattice: &Lattice) -> Vec<(Vec<u32>, f64)> {
    let tags = lattice.tag_count as u32;
    let length = lattice.emissions.len() as u32 / tags;
    let digits =
        |number: u32| Vec::from_iter((0..length).map(|token| number / tags.pow(token) % tags));
    let mut all = Vec::from_iter(
        (0..tags.pow(length)).map(|number| (digits(number), score(lattice, &digits(number)))),
    );
    all.retain(|(_, score)| score.is_finite());
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    all
}

#[test]
fn viterbi_finds_the_highest_score() {
    for_each_lattice(|lattice, best| {
        assert_eq!(
            score(lattice, &lattice.best_path(best)),
            all_sequences(lattice)[0].1
        );
    });
}

#[test]
fn a_margin_is_the_lead_over_the_best_sequence_with_another_tag() {
    for_each_lattice(|lattice, best| {
        let (path, all) = (lattice.best_path(best), all_sequences(lattice));
        let expected = (0..path.len()).map(|token| {
            let other = all.iter().find(|(tags, _)| tags[token] != path[token]);
            other.map_or(f64::INFINITY, |(_, score)| all[0].1 - score)
        });
        assert_eq!(lattice.margins(best, &path), Vec::from_iter(expected));
    });
}

#[test]
fn the_n_best_are_distinct_and_in_order() {
    for_each_lattice(|lattice, best| {
        let (all, control) = (all_sequences(lattice), Control::unobserved(1));
        for count in [1, 5, 1000] {
            let paths = lattice
                .best_paths(best, count, &mut control.meter())
                .unwrap();
            assert_eq!(paths.len(), count.min(all.len()));
            for (rank, path) in paths.iter().enumerate() {
                assert_eq!(path.score, all[rank].1);
                assert_eq!(path.score, score(lattice, &path.nodes));
                assert!(paths[..rank].iter().all(|other| other.nodes != path.nodes));
            }
        }
    });
}
