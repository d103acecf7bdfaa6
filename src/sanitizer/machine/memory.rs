//! The memory that a dispatch's invocations share: buffers, immediates and workgroup variables.

use std::mem::take;
use std::sync::{Arc, MutexGuard};

use naga::AddressSpace;

use super::Launch;
use super::shadow::Shadow;
use super::taint::{Taint, UNWRITTEN};
use crate::lowering::program::Variable;
use crate::sanitizer::engine::{Buffer, indices};
use crate::virtual_device::locked;

/// What workgroup memory holds where it is not zeroed. As a float it is a NaN, and as an index huge.
const GARBAGE: u8 = 0xff;

#[derive(Default)]
pub(super) struct Memory<'a> {
    pub bytes: Vec<u8>,
    /// Where `bytes` go back to, if they are a buffer's.
    buffer: Option<(&'a Buffer, MutexGuard<'a, Vec<u8>>)>,
    /// `None` if the dispatch cannot write it.
    pub shadow: Option<Shadow>,
    /// The first byte that the shadow covers, and the logarithm of a location's size.
    grid: (usize, u32),
    /// Of workgroup memory, by location.
    pub taints: Vec<Taint>,
    /// Several variables are bound to it, so an atomic may race with a plain access.
    pub is_aliased: bool,
}

impl Memory<'_> {
    pub fn is_workgroup(&self) -> bool {
        !self.taints.is_empty()
    }

    pub fn location(&self, byte: usize) -> usize {
        (byte - self.grid.0) >> self.grid.1
    }

    #[inline(always)]
    pub fn get(&self, byte: usize, width: u8) -> u64 {
        let bytes = |count: usize| &self.bytes[byte..byte + count];
        match width {
            4 => bytemuck::pod_read_unaligned::<u32>(bytes(4)).into(),
            8 => bytemuck::pod_read_unaligned(bytes(8)),
            2 => bytemuck::pod_read_unaligned::<u16>(bytes(2)).into(),
            _ => (self.bytes[byte] & 1).into(),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, byte: usize, width: u8, bits: u64) {
        match width {
            4 => self.bytes[byte..byte + 4].copy_from_slice(&(bits as u32).to_le_bytes()),
            _ => self.bytes[byte..][..width.into()]
                .copy_from_slice(&bits.to_le_bytes()[..width.into()]),
        }
    }
}

impl Drop for Memory<'_> {
    fn drop(&mut self) {
        if let Some((_, home)) = &mut self.buffer {
            **home = take(&mut self.bytes);
        }
    }
}

pub(super) struct Memories<'a> {
    pub all: Vec<Memory<'a>>,
    /// For each variable, which memory it is in, and at which bytes.
    views: Vec<(usize, std::ops::Range<usize>)>,
}

impl<'a> Memories<'a> {
    pub fn new(launch: &Launch<'a>) -> Self {
        let mut memories = Self { all: Vec::new(), views: Vec::new() };
        let variables = &launch.program.variables;
        variables.iter().for_each(|variable| memories.place(variable, launch));
        for (index, memory) in memories.all.iter_mut().enumerate() {
            let views =
                || variables.iter().zip(&memories.views).filter(|(_, (of, _))| *of == index);
            let start = views().map(|(_, (_, bytes))| bytes.start).min().unwrap_or(0);
            let end = views().map(|(_, (_, bytes))| bytes.end).max().unwrap_or(0);
            let grain = views().map(|(variable, _)| variable.grain).min().unwrap_or(4);
            let locations = (end - start).div_ceil(grain);
            (memory.grid, memory.is_aliased) = ((start, grain.ilog2()), views().count() > 1);
            if views().any(|(variable, _)| variable.is_written) {
                memory.shadow = Some(Shadow::new(locations));
            }
            if views().any(|(variable, _)| variable.space == AddressSpace::WorkGroup) {
                memory.taints = vec![UNWRITTEN; locations];
            }
        }
        memories
    }

    fn place(&mut self, variable: &Variable, launch: &Launch<'a>) {
        let mut memory = Memory::default();
        match launch.bindings.iter().find(|(place, _)| Some(*place) == variable.binding) {
            Some((_, region)) => {
                let holds = |memory: &Memory<'_>| {
                    memory
                        .buffer
                        .as_ref()
                        .is_some_and(|(held, _)| Arc::ptr_eq(held, &region.buffer))
                };
                let known = self.all.iter().position(holds);
                self.views.push((known.unwrap_or(self.all.len()), indices(&region.bytes)));
                if known.is_some() {
                    return;
                }
                let mut home = locked(&region.buffer);
                memory.bytes = take(&mut *home);
                memory.buffer = Some((&region.buffer, home));
            }
            None => {
                self.views.push((self.all.len(), 0..variable.bytes));
                if variable.space == AddressSpace::Immediate {
                    memory.bytes = launch.immediates.to_vec();
                }
                memory.bytes.resize(variable.bytes, 0);
            }
        }
        self.all.push(memory);
    }

    /// A variable's memory, and the byte at which it starts there.
    pub fn of(&mut self, variable: usize) -> (&mut Memory<'a>, usize) {
        let (memory, bytes) = &self.views[variable];
        (&mut self.all[*memory], bytes.start)
    }

    pub fn bound_bytes(&self, variable: usize) -> u64 {
        self.views[variable].1.len() as u64
    }

    pub fn start_workgroup(&mut self, is_zeroed: bool) {
        for memory in self.all.iter_mut().filter(|memory| memory.is_workgroup()) {
            memory.bytes.fill(if is_zeroed { 0 } else { GARBAGE });
            memory.taints.fill(UNWRITTEN);
        }
    }
}
