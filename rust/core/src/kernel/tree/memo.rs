//! The skeletons that recur in a corpus recur among its queries too, so their Δ vectors, and what
//! those add up to, are computed once with the index.

use hashbrown::HashMap;

use super::Rule;
use super::corpus::{Corpus, children};
use super::readout::Readout;
use super::recurrence::{Deltas, QueryNode, Recurrence, State};
use crate::interner::Interner;
use crate::lists::Lists;
use crate::{Control, Result, simd};

/// In place of an entry: the node has no group, or the memo does not hold it.
pub const CUT: u32 = u32::MAX;
pub const NOVEL: u32 = CUT - 1;

/// No query has asked for the memo, so its cost must stay in proportion to the corpus.
const STEPS_PER_NODE: usize = 1024;
/// Comparing wide nodes costs the product of their widths.
const MAX_ARITY: usize = 64;

pub struct Memo {
    /// An entry is its key followed by its children's entries.
    signatures: Interner<u32>,
    /// By key, the entries of the inner node whose children are all cut, and of the leaf.
    bare: Vec<[u32; 2]>,
    vectors: Lists<f64>,
    /// For an entry and all below it. Empty where reading its vectors out is quicker.
    outputs: Lists<f64>,
}

impl Memo {
    /// Holds up to `budget` numbers, for skeletons that occur at least `min_count` times.
    pub fn new(
        rule: &Rule,
        (corpus, readout): (&Corpus, &Readout),
        (min_count, budget): (u32, usize),
        control: &Control,
    ) -> Result<Self> {
        let (sites, groups) = (&corpus.sites, &corpus.groups);
        let kind = |key| match groups.all(key as u32).is_empty() {
            true => [CUT; 2],
            false => [NOVEL; 2],
        };
        let mut memo = Self {
            signatures: Interner::default(),
            bare: (0..groups.key_count()).map(kind).collect(),
            vectors: Lists::default(),
            outputs: Lists::default(),
        };
        if rule.lexicon().is_some() {
            return Ok(memo);
        }
        let recurrence = Recurrence::new(rule, corpus.target());
        let (mut values, mut state, mut meter) = (Vec::new(), State::default(), control.meter());
        let (mut entries, mut costs) = (HashMap::new(), Vec::new());
        let mut steps = 0;
        for &(count, site) in &corpus.recurring {
            let (site, address) = (site as usize, sites[site as usize].address);
            let size = memo.vectors.items().len() + memo.outputs.items().len();
            if count < min_count || size > budget || steps > STEPS_PER_NODE * sites.len() {
                break;
            }
            let key = address.key;
            let mut signature = vec![key];
            signature.extend(
                children(sites, site)
                    .map(|child| *entries.get(&sites[child].address).unwrap_or(&CUT)),
            );
            if signature.len() > 1 + MAX_ARITY || signature[1..].contains(&NOVEL) {
                entries.insert(address, NOVEL);
                continue;
            }
            let subtree = &sites[site..][..sites[site].size as usize];
            let node = QueryNode {
                key,
                arity: signature.len() - 1,
                inner_nodes: subtree.iter().filter(|site| site.size > 1).count(),
            };
            recurrence.open(node, &mut values, &mut state);
            let mut cost = readout.cost(corpus, key);
            for (slot, &child) in signature[1..]
                .iter()
                .enumerate()
                .filter(|(_, id)| **id != CUT)
            {
                let deltas = memo.deltas(child);
                let taken = recurrence.absorb(node, &mut values, &mut state, slot, deltas);
                meter.spend(taken)?;
                steps += taken;
                cost += costs[child as usize];
            }
            meter.spend(subtree.len() + cost)?;
            steps += subtree.len();

            let entry = memo.signatures.intern(&signature);
            if signature[1..].iter().all(|&child| child == CUT) {
                memo.bare[key as usize][usize::from(node.arity == 0)] = entry;
            }
            entries.insert(address, entry);
            costs.push(cost);
            memo.vectors.push(values.iter().copied());
            // Adding outputs takes about half a step each.
            let mut outputs = Vec::new();
            if 2 * cost >= readout.width() {
                outputs.resize(readout.width(), 0.0);
                memo.read_out(entry, (corpus, readout), &mut outputs, &mut signature);
            }
            memo.outputs.push(outputs);
        }
        Ok(memo)
    }

    /// Adds the outputs of an entry and all below it. `pending` is scratch space.
    #[inline(always)]
    pub fn read_out(
        &self,
        entry: u32,
        (corpus, readout): (&Corpus, &Readout),
        sums: &mut [f64],
        pending: &mut Vec<u32>,
    ) {
        pending.clear();
        pending.push(entry);
        while let Some(entry) = pending.pop() {
            match self.outputs.get(entry as usize) {
                Some(outputs @ [_, ..]) => simd::add_scaled(sums, 1.0, outputs),
                _ => {
                    readout.add(corpus, self.deltas(entry), sums);
                    let children = &self.signatures.slice(entry as usize)[1..];
                    pending.extend(children.iter().filter(|&&child| child != CUT));
                }
            }
        }
    }

    /// The entry of a node all of whose children are cut.
    #[inline(always)]
    pub fn bare(&self, key: u32, is_leaf: bool) -> u32 {
        self.bare
            .get(key as usize)
            .map_or(CUT, |entries| entries[usize::from(is_leaf)])
    }

    #[inline(always)]
    pub fn find(&self, signature: &[u32]) -> u32 {
        self.signatures.get(signature).unwrap_or(NOVEL)
    }

    #[inline(always)]
    pub fn values(&self, entry: u32) -> &[f64] {
        &self.vectors[entry as usize]
    }

    fn deltas(&self, entry: u32) -> Deltas<'_, f64> {
        Deltas {
            key: self.signatures.slice(entry as usize)[0],
            values: self.values(entry),
        }
    }
}
