//! The tables and the text that a run writes, a batch of pairs at a time.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use bunhill_contracts::columns::LOG10_BAYES_FACTOR;
use bunhill_contracts::records::block_align::{
    ALIGNED, DECODED, IDENTITY, MEAN_PROBABILITY, PROBABILITY, QUERY, QUERY_FIRST, QUERY_LAST, QUERY_POSITION, STRAND,
    TARGET, TARGET_FIRST, TARGET_LAST, TARGET_POSITION,
};
use bunhill_stats::substitution::Alphabet;
use bunhill_tables::{Finished, Frame, Kind, Metadata, Partial, Result, Step, TableWriter};

use crate::aligner::{Aligned, Aligner, Model};
use crate::blocks::matrix::Matrix;
use crate::sequence::Strand;
use crate::sweep::ResiduePair;

const TEXT_WIDTH: usize = 60;

/// The open outputs.
pub struct Writer<'a> {
    model: &'a Model,
    alignments: TableWriter,
    residues: Option<TableWriter>,
    text: Option<(Partial, BufWriter<File>)>,
}

impl<'a> Writer<'a> {
    /// Starts the files that were asked for.
    pub fn create(
        alignments: &Path,
        residues: Option<&Path>,
        text: Option<&Path>,
        aligner: &'a Aligner,
    ) -> Result<Self> {
        let text = text.map(Partial::create).transpose()?;
        Ok(Self {
            model: &aligner.model,
            alignments: TableWriter::create(alignments)?,
            residues: residues.map(TableWriter::create).transpose()?,
            text: text.map(|partial| partial.handle().map(|file| (partial, BufWriter::new(file)))).transpose()?,
        })
    }

    /// Appends some pairs to each.
    pub fn write(&mut self, batch: &[Aligned]) -> Result<()> {
        let mut frame = alignments(batch);
        if let Model::Blocks(blocks, matrices) = self.model {
            add_block_posteriors(&mut frame, batch, blocks.most_blocks(), matrices);
        }
        self.alignments.write(&frame)?;
        if let Some(writer) = &mut self.residues {
            writer.write(&residues(batch))?;
        }
        if let Some((partial, file)) = &mut self.text {
            let written = batch.iter().try_for_each(|aligned| write_text(file, aligned));
            written.and_then(|()| file.flush()).map_err(|error| partial.failed(error))?;
        }
        Ok(())
    }

    /// Closes them, with this history.
    pub fn finish(self, step: Step) -> Result<Vec<Finished>> {
        let metadata = |kind| Metadata::new(kind).then(kind, step.clone());
        let residues = self.residues.map(|writer| writer.finish(&metadata(Kind::Residues)));
        let text = self.text.map(|(partial, _)| partial.finish());
        [self.alignments.finish(&metadata(Kind::Alignments))].into_iter().chain(residues).chain(text).collect()
    }
}

fn alignments(batch: &[Aligned]) -> Frame {
    let ends = |position: fn(&Aligned) -> Option<usize>| batch.iter().map(move |one| Some(position(one)? as i64));
    let strand = |one: &Aligned| match one.strand {
        _ if one.target.alphabet == Alphabet::Protein => None,
        Strand::Given => Some("+"),
        Strand::Opposite => Some("-"),
    };
    let mean_probability =
        |one: &Aligned| one.chain.iter().map(|pair| pair.probability).sum::<f64>() / one.chain.len() as f64;
    let mut frame = Frame::default();
    frame
        .put_text(QUERY, batch.iter().map(|one| &one.query.id))
        .put_text(TARGET, batch.iter().map(|one| &one.target.id))
        .put_numbers(LOG10_BAYES_FACTOR, batch.iter().map(Aligned::log10_bayes_factor))
        .put_integers(ALIGNED, batch.iter().map(|one| one.chain.len() as i64))
        .put_numbers(IDENTITY, batch.iter().map(|one| one.identity))
        .put_numbers(MEAN_PROBABILITY, batch.iter().map(mean_probability))
        .put_integers("query_length", batch.iter().map(|one| one.query.codes.len() as i64))
        .put_integers("target_length", batch.iter().map(|one| one.target.codes.len() as i64))
        .put_integers(QUERY_FIRST, ends(|one| Some(one.chain.first()?.query + 1)))
        .put_integers(QUERY_LAST, ends(|one| Some(one.chain.last()?.query + 1)))
        .put_integers(TARGET_FIRST, ends(|one| Some(one.target_position(one.chain.first()?.target))))
        .put_integers(TARGET_LAST, ends(|one| Some(one.target_position(one.chain.last()?.target))))
        .put_text("cigar", batch.iter().map(|one| &one.layout.cigar))
        .put_text("query_aligned", batch.iter().map(|one| &one.layout.query))
        .put_text("target_aligned", batch.iter().map(|one| &one.layout.target))
        .put_text("confidence", batch.iter().map(|one| &one.layout.confidence))
        .put_optional_text(STRAND, batch.iter().map(strand));
    frame
}

fn add_block_posteriors(frame: &mut Frame, batch: &[Aligned], most_blocks: usize, matrices: &[Matrix]) {
    let of_count = |one: &Aligned, layer: usize| one.posterior.shares.get(layer).map_or(0.0, |shares| shares.sum());
    let of_matrix = |one: &Aligned, lane: usize| one.posterior.shares.iter().map(|shares| shares.0[lane]).sum::<f64>();
    let mode = |count: usize, share: &dyn Fn(usize) -> f64| {
        (0..count).max_by(|&a, &b| share(a).total_cmp(&share(b))).unwrap_or(0)
    };
    let mean_count = |one: &Aligned| (0..most_blocks).map(|layer| (layer + 1) as f64 * of_count(one, layer)).sum();
    frame
        .put_integers("blocks_map", batch.iter().map(|one| mode(most_blocks, &|layer| of_count(one, layer)) as i64 + 1))
        .put_numbers("blocks_mean", batch.iter().map(mean_count))
        .put_text(
            "matrix_map",
            batch.iter().map(|one| matrices[mode(matrices.len(), &|lane| of_matrix(one, lane))].to_string()),
        );
    for (lane, matrix) in matrices.iter().enumerate() {
        frame.put_numbers(&format!("prob_{matrix}"), batch.iter().map(|one| of_matrix(one, lane)));
    }
    for layer in 0..most_blocks {
        frame.put_numbers(&format!("prob_blocks_{}", layer + 1), batch.iter().map(|one| of_count(one, layer)));
    }
}

fn residues(batch: &[Aligned]) -> Frame {
    let rows: Vec<(&Aligned, &ResiduePair)> =
        batch.iter().flat_map(|one| one.posterior.pairs.iter().map(move |pair| (one, pair))).collect();
    let is_decoded = |one: &Aligned, pair: &ResiduePair| {
        one.chain.binary_search_by_key(&(pair.query, pair.target), |link| (link.query, link.target)).is_ok()
    };
    let mut frame = Frame::default();
    frame
        .put_text(QUERY, rows.iter().map(|(one, _)| &one.query.id))
        .put_text(TARGET, rows.iter().map(|(one, _)| &one.target.id))
        .put_integers(QUERY_POSITION, rows.iter().map(|(_, pair)| pair.query as i64 + 1))
        .put_integers(TARGET_POSITION, rows.iter().map(|(one, pair)| one.target_position(pair.target) as i64))
        .put_numbers(PROBABILITY, rows.iter().map(|(_, pair)| pair.probability))
        .put_flags(DECODED, rows.iter().map(|(one, pair)| is_decoded(one, pair)));
    frame
}

fn write_text(file: &mut impl Write, one: &Aligned) -> io::Result<()> {
    let (layout, aligned, evidence) = (&one.layout, one.chain.len(), one.log10_bayes_factor());
    let strand = if one.strand == Strand::Opposite { " (reverse complement)" } else { "" };
    writeln!(file, "# query {}, target {}{strand}", one.query.id, one.target.id)?;
    let identity = if aligned > 0 { format!(", {:.1}% identical", 100.0 * one.identity) } else { String::new() };
    writeln!(file, "# log10 Bayes factor {evidence:.1}; {aligned} residue pairs{identity}\n")?;
    let mut passed = [0, 0];
    for start in (0..layout.confidence.len()).step_by(TEXT_WIDTH) {
        let columns = start..layout.confidence.len().min(start + TEXT_WIDTH);
        for (side, (name, row)) in [("query", &layout.query), ("target", &layout.target)].into_iter().enumerate() {
            let (letters, next) = (&row[columns.clone()], passed[side] + 1);
            passed[side] += letters.bytes().filter(|&letter| letter != b'-').count();
            let position = |count: usize| if side == 1 && count > 0 { one.target_position(count - 1) } else { count };
            writeln!(file, "{name:<6} {:>6} {letters} {}", position(next.min(passed[side])), position(passed[side]))?;
        }
        writeln!(file, "{:13} {}\n", "", &layout.confidence[columns])?;
    }
    Ok(())
}
