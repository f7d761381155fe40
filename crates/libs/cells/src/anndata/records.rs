//! A table as AnnData wrote it before version 0.7: one array of little-endian records, with text of fixed width.

use std::sync::Arc;

use arrow_array::Float32Array;
use bunhill_tables::{Frame, Result};
use hdf5_pure::{DType, Dataset, Datatype};

use crate::hdf5::Array;

pub(super) fn read(array: &Array) -> Result<Frame> {
    let (Datatype::Compound { size: size @ 1.., members }, DType::Compound(types)) =
        (array.read(Dataset::datatype)?, array.read(Dataset::dtype)?)
    else {
        return Err(array.damaged("is not a table"));
    };
    let (bytes, mut table) = (array.read(Dataset::read_raw)?, Frame::default());
    for (member, (name, kind)) in members.iter().zip(&types) {
        let (start, width) = (member.byte_offset as usize, member.datatype.type_size() as usize);
        if start.saturating_add(width) > size as usize {
            return Err(array.damaged(format!("has no room for its column '{name}'")));
        }
        let fields = bytes.chunks_exact(size as usize).map(|record| &record[start..][..width]);
        let bits = |field: &[u8]| field.iter().rfold(0_u64, |bits, &byte| bits << 8 | u64::from(byte));
        match kind {
            DType::String => table.put_text(name, fields.map(|field| String::from_utf8_lossy(field).replace('\0', ""))),
            DType::F32 => {
                let numbers = fields.map(|field| f32::from_bits(bits(field) as u32));
                table.put(name, Arc::new(Float32Array::from_iter_values(numbers)))
            }
            DType::F64 => table.put_numbers(name, fields.map(|field| f64::from_bits(bits(field)))),
            DType::I8 | DType::I16 | DType::I32 | DType::I64 => {
                let unused = 64 - 8 * width;
                table.put_integers(name, fields.map(|field| (bits(field) << unused) as i64 >> unused))
            }
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => {
                table.put_integers(name, fields.map(|field| bits(field) as i64))
            }
            DType::Enum(_) => table.put_flags(name, fields.map(|field| bits(field) != 0)),
            _ => {
                return Err(bunhill_tables::Error::input(
                    array.path(),
                    format!("its column '{name}' has the type {kind}"),
                )
                .remedy("read and save it with a current AnnData"));
            }
        };
    }
    Ok(table)
}
