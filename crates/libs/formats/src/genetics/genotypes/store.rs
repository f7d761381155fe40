//! Where a reader puts its calls: in memory, or on disk for a scan that takes some markers at a time.

use bunhill_tables::{Result, Scratch};
use rayon::prelude::*;

use super::Calls;
use super::plink::Bed;

/// The calls of a whole file.
pub trait Store: Sized {
    /// No markers yet.
    fn empty(samples: usize, ploidy: u8) -> Result<Self>;
    /// Adds the next markers.
    fn add(&mut self, calls: Calls) -> Result<()>;
    /// Every marker of a .bed.
    fn of_bed(bed: Bed) -> Result<Self>;
}

impl Store for Calls {
    fn empty(samples: usize, ploidy: u8) -> Result<Self> {
        Ok(Self::new(samples, ploidy))
    }

    fn add(&mut self, calls: Calls) -> Result<()> {
        self.append(calls);
        Ok(())
    }

    fn of_bed(bed: Bed) -> Result<Self> {
        bed.read(0..bed.markers)
    }
}

/// Calls that stay on disk: in their own .bed, or else packed into a temporary file.
#[derive(Debug)]
pub struct CallFile {
    samples: usize,
    ploidy: u8,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Bed(Bed),
    /// Marker `k` lies between bytes `ends[k]` and `ends[k + 1]`. Its length tells hard calls from dosages.
    Spool {
        scratch: Scratch,
        ends: Vec<usize>,
    },
}

impl Store for CallFile {
    fn empty(samples: usize, ploidy: u8) -> Result<Self> {
        Ok(Self { samples, ploidy, place: Place::Spool { scratch: Scratch::new()?, ends: vec![0] } })
    }

    fn add(&mut self, calls: Calls) -> Result<()> {
        let Place::Spool { scratch, ends } = &mut self.place else { unreachable!("a .bed is never added to") };
        let (start, bytes) = (ends[ends.len() - 1], calls.bytes());
        ends.extend((1..=calls.markers()).map(|count| start + bytes.len() / calls.markers() * count));
        scratch.write(start, bytes)
    }

    fn of_bed(bed: Bed) -> Result<Self> {
        Ok(Self { samples: bed.samples, ploidy: 2, place: Place::Bed(bed) })
    }
}

impl CallFile {
    /// The calls of some markers, for some samples, in the order given.
    pub fn read(&self, markers: &[usize], samples: &[usize]) -> Result<Calls> {
        /// Markers in one piece of parallel work.
        const PIECE: usize = 256;
        let read_piece = |markers: &[usize]| Ok(self.read_markers(markers)?.with_samples(samples));
        let pieces: Vec<Calls> = markers.par_chunks(PIECE).map(read_piece).collect::<Result<_>>()?;
        let mut calls = Calls::new(samples.len(), self.ploidy);
        pieces.into_iter().for_each(|piece| calls.append(piece));
        Ok(calls)
    }

    fn read_markers(&self, markers: &[usize]) -> Result<Calls> {
        let mut calls = Calls::new(self.samples, self.ploidy);
        match &self.place {
            Place::Bed(bed) => {
                for run in markers.chunk_by(|one, next| one + 1 == *next) {
                    calls.append(bed.read(run[0]..run[0] + run.len())?);
                }
            }
            Place::Spool { scratch, ends } => {
                for &marker in markers {
                    let mut bytes = vec![0_u8; ends[marker + 1] - ends[marker]];
                    scratch.read(ends[marker], &mut bytes)?;
                    calls.append(Calls::of_marker(self.samples, self.ploidy, bytes));
                }
            }
        }
        Ok(calls)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hard_calls_and_dosages_come_back_in_any_order() {
        let mut file = CallFile::empty(3, 2).unwrap();
        for copies in [[0.0, 1.0, 2.0], [0.5, f32::NAN, 2.0], [2.0, 2.0, f32::NAN]] {
            let mut calls = Calls::new(3, 2);
            calls.push(&copies);
            file.add(calls).unwrap();
        }
        assert!(file.read(&[2, 0], &[2, 0]).unwrap().are_hard());
        let (calls, mut values) = (file.read(&[2, 1], &[2, 0]).unwrap(), [[0.0; 2]; 2]);
        (0..2).for_each(|marker| calls.decode(marker, 0, 0.0, -1.0, &mut values[marker]));
        assert!(values[0] == [-1.0, 2.0] && values[1][0] == 2.0 && (values[1][1] - 0.5).abs() < 1e-4);
    }
}
