//! From a typed program to Cranelift's functions.
//!
//! A function takes the runtime, its own closure and its arguments, and returns whether it got to the
//! end. Its results are in the runtime. A value's tag is passed, stored and tested only if its type
//! has several.
//!
//! Rare operations are left to [helpers](runtime), and an error [gives the call up](super).

mod boards;
mod builtins;
mod calls;
mod loops;
mod moves;
mod operators;
mod statements;
mod tables;
mod values;

use std::{
    collections::{HashMap, HashSet},
    mem::offset_of,
};

use cranelift_codegen::ir::{
    self, AbiParam, Block, InstBuilder, MemFlagsData, SigRef, Signature,
    condcodes::IntCC,
    types::{I8, I64},
};
use cranelift_codegen::{flowgraph::ControlFlowGraph, isa::CallConv};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use gamesweep_games::shapes::ShapeKind;

use self::values::{Operand, OperandList, Storage};
use super::{
    Result,
    infer::{Types, argument_types, may_reach_the_end},
    program::{FunctionId, MOVES, Program, VariableId},
    runtime::{self, Runtime, Value, helper},
    types::Type,
};

const WORD_BYTES: usize = size_of::<u64>();

/// Which Cranelift function is being made.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Function(FunctionId),
    /// The function that the runtime calls, which gives `moves` its arguments.
    Entry,
    /// The function that calls a helper and leaves every register as it was. Rare calls go through
    /// it, so that a loop around one can keep its variables in registers.
    Trampoline,
}

/// What the lowering of all a program's functions shares.
pub(super) struct Compilation<'a> {
    pub program: &'a Program,
    pub types: &'a Types,
    /// Cranelift's names for the program's functions.
    pub ids: &'a [FuncId],
    pub trampoline: FuncId,
    pub module: &'a mut JITModule,
}

/// The variables that a function's arguments go to.
fn receivers(program: &Program, function: FunctionId) -> impl Iterator<Item = VariableId> {
    let function = &program.functions[function];
    function.parameters.iter().copied().chain(function.varargs)
}

/// The offset in the runtime of a result of a function or a helper.
fn result_offset(place: usize) -> usize {
    offset_of!(Runtime, results) + place * size_of::<Value>()
}

/// Every target takes the runtime. A script's function also takes its closure, and then the bits of
/// each argument, followed by its tag if that is not known.
pub(super) fn signature(
    module: &JITModule,
    program: &Program,
    types: &Types,
    target: Target,
) -> Signature {
    let mut words = 1;
    if let Target::Function(function) = target {
        let own_words = |variable: VariableId| {
            if types.variables[variable].known_tag().is_some() { 1 } else { 2 }
        };
        words += 1 + receivers(program, function).map(own_words).sum::<usize>();
    }
    let mut signature = module.make_signature();
    signature.params = vec![AbiParam::new(I64); words];
    match target {
        Target::Trampoline => signature.call_conv = CallConv::PreserveAll,
        _ => signature.returns.push(AbiParam::new(I8).uext()),
    }
    signature
}

struct Lowering<'a> {
    compilation: Compilation<'a>,
    builder: FunctionBuilder<'a>,
    target: Target,
    runtime: ir::Value,
    /// These two fields of the runtime are kept in registers between calls of functions.
    fuel: Variable,
    looked_up: Variable,
    helper_signature: SigRef,
    variables: HashMap<VariableId, Storage>,
    labels: HashMap<usize, Block>,
    /// Where `break` goes, for each loop that is being lowered.
    exits: Vec<Block>,
    line: usize,
    /// For each line, the block that gives the call up.
    give_ups: Vec<(usize, Block)>,
    /// The block that returns false, once this function or one that it calls has given up.
    failure: Block,
}

pub(super) fn function(
    compilation: Compilation,
    target: Target,
    function: &mut ir::Function,
    context: &mut FunctionBuilderContext,
) -> Result<()> {
    let Compilation { program, types, ids, trampoline, module } = compilation;
    let mut builder = FunctionBuilder::new(function, context);
    let start = builder.create_block();
    builder.append_block_params_for_function_params(start);
    builder.switch_to_block(start);
    let words = builder.block_params(start).to_vec();
    let mut lowering = Lowering {
        target,
        runtime: words[0],
        fuel: builder.declare_var(I64),
        looked_up: builder.declare_var(I64),
        // A helper has the same signature as the entry.
        helper_signature: builder.import_signature(signature(
            module,
            program,
            types,
            Target::Entry,
        )),
        variables: HashMap::new(),
        labels: HashMap::new(),
        exits: Vec::new(),
        line: 0,
        give_ups: Vec::new(),
        failure: builder.create_block(),
        compilation: Compilation { program, types, ids, trampoline, module },
        builder,
    };
    lowering.load_registers();
    match target {
        Target::Function(id) => lowering.body(id, words[1], &words[2..])?,
        Target::Entry => lowering.entry(),
        Target::Trampoline => lowering.trampoline(),
    }
    lowering.finish();
    spread_coldness(function);
    Ok(())
}

/// Marks as cold every block that is reached only through cold ones. Cranelift moves those out of
/// the way, so that the usual path through a loop takes no jump.
fn spread_coldness(function: &mut ir::Function) {
    let graph = ControlFlowGraph::with_function(function);
    let mut usual = HashSet::new();
    let mut waiting = Vec::from_iter(function.layout.entry_block());
    while let Some(block) = waiting.pop() {
        if !function.layout.is_cold(block) && usual.insert(block) {
            waiting.extend(graph.succ_iter(block));
        }
    }
    for block in Vec::from_iter(function.layout.blocks()) {
        if !usual.contains(&block) {
            function.layout.set_cold(block);
        }
    }
}

impl Lowering<'_> {
    fn entry(&mut self) {
        self.line = self.compilation.program.functions[MOVES].line;
        let mut arguments = OperandList::default();
        for (place, own_type) in
            argument_types(&self.compilation.program.shape).into_iter().enumerate()
        {
            let bits = self.load(self.runtime, offset_of!(Runtime, arguments) + WORD_BYTES * place);
            arguments.first.push(self.known(own_type, bits));
        }
        let no_closure = self.integer(0);
        let moves = self.known(Type::of_function(MOVES), no_closure);
        let results = self.call_function(moves, &arguments);
        // Returning a table of options, instead of calling `move`, is an error.
        if let Some(&result) = results.first.first() {
            let is_table = self.is_of(result, Type::TABLE);
            self.give_up_if(is_table);
        }
        self.leave(&[]);
    }

    fn trampoline(&mut self) {
        let helper = self.load(self.runtime, offset_of!(Runtime, rare_helper));
        let call = self.builder.ins().call_indirect(self.helper_signature, helper, &[self.runtime]);
        let is_done = self.builder.inst_results(call)[0];
        let is_done = self.builder.ins().uextend(I64, is_done);
        self.store(is_done, self.runtime, offset_of!(Runtime, is_rare_helper_done));
        self.builder.ins().return_(&[]);
    }

    fn body(&mut self, id: FunctionId, closure: ir::Value, words: &[ir::Value]) -> Result<()> {
        let program = self.compilation.program;
        let function = &program.functions[id];
        self.line = function.line;
        let stack = self.builder.ins().get_stack_pointer(I64);
        let lowest = self.load(self.runtime, offset_of!(Runtime, lowest_stack_address));
        let is_too_deep = self.builder.ins().icmp(IntCC::UnsignedLessThan, stack, lowest);
        self.give_up_if(is_too_deep);
        self.burn_fuel();
        for (place, &variable) in function.captured.iter().enumerate() {
            let cell = self.load(closure, WORD_BYTES * (1 + place));
            self.capture(variable, cell);
        }
        let mut words = words.iter().copied();
        let mut next_word = || words.next().expect("the signature has a word for each");
        for variable in receivers(program, id) {
            let own_type = self.compilation.types.variables[variable];
            let bits = next_word();
            let value = match own_type.known_tag() {
                Some(_) => self.known(own_type, bits),
                None => Operand { own_type, tag: next_word(), bits },
            };
            self.declare(variable, value);
        }
        self.block(&function.body)?;
        if may_reach_the_end(&function.body) {
            self.leave(&[]);
        } else {
            let give_up = self.give_up_block();
            self.builder.ins().jump(give_up, []);
        }
        Ok(())
    }

    /// Returns from the function, which ends the current block.
    fn leave(&mut self, values: &[Operand]) {
        if let Target::Function(id) = self.target {
            for (place, &allowed) in self.compilation.types.results[id].first.iter().enumerate() {
                let value = values.get(place).copied().unwrap_or_else(|| self.nil());
                let value = self.within(value, allowed);
                self.store_value(value, self.runtime, result_offset(place));
            }
        }
        self.store_registers();
        let is_done = self.builder.ins().iconst(I8, 1);
        self.builder.ins().return_(&[is_done]);
    }

    fn finish(mut self) {
        for (line, block) in std::mem::take(&mut self.give_ups) {
            self.builder.switch_to_block(block);
            let line = self.integer(line as i64);
            self.store(line, self.runtime, offset_of!(Runtime, line));
            self.builder.ins().jump(self.failure, []);
        }
        if !matches!(self.target, Target::Trampoline) {
            self.builder.switch_to_block(self.failure);
            self.builder.set_cold_block(self.failure);
            let is_done = self.builder.ins().iconst(I8, 0);
            self.builder.ins().return_(&[is_done]);
        }
        self.builder.seal_all_blocks();
        self.builder.finalize(self.compilation.module.target_config());
    }

    /// The fields of the runtime that are kept in registers, each with its offset.
    fn registers(&self) -> Vec<(Variable, usize)> {
        let mut registers = vec![(self.fuel, offset_of!(Runtime, fuel))];
        if let ShapeKind::Tuple(_) = self.compilation.program.shape {
            registers.push((self.looked_up, offset_of!(Runtime, looked_up)));
        }
        registers
    }

    fn load_registers(&mut self) {
        for (register, offset) in self.registers() {
            let value = self.load(self.runtime, offset);
            self.builder.def_var(register, value);
        }
    }

    fn store_registers(&mut self) {
        for (register, offset) in self.registers() {
            let value = self.builder.use_var(register);
            self.store(value, self.runtime, offset);
        }
    }

    /// Counts one turn of a loop, or one call.
    fn burn_fuel(&mut self) {
        let fuel = self.builder.use_var(self.fuel);
        let fuel = self.builder.ins().iadd_imm_s(fuel, -1);
        self.builder.def_var(self.fuel, fuel);
        let next = self.builder.create_block();
        let empty = self.cold_block();
        self.builder.ins().brif(fuel, next, [], empty, []);
        self.builder.switch_to_block(empty);
        self.call_rare_helper(helper!(runtime::refuel), &[], Type::NIL);
        // The helper has reset the runtime's fuel, so it is loaded from there. Cranelift would hoist a
        // constant out of the loop, where it would tie up a register.
        let full = self.load(self.runtime, offset_of!(Runtime, fuel));
        self.builder.def_var(self.fuel, full);
        self.continue_in(next);
    }

    fn integer(&mut self, number: i64) -> ir::Value {
        self.builder.ins().iconst(I64, number)
    }

    fn load(&mut self, address: ir::Value, offset: usize) -> ir::Value {
        self.builder.ins().load(I64, MemFlagsData::trusted(), address, offset as i32)
    }

    /// Loads a field of the runtime that stays the same throughout the call.
    fn load_fixed(&mut self, address: ir::Value, offset: usize) -> ir::Value {
        let flags = MemFlagsData::trusted().with_readonly().with_can_move();
        self.builder.ins().load(I64, flags, address, offset as i32)
    }

    fn store(&mut self, word: ir::Value, address: ir::Value, offset: usize) {
        self.builder.ins().store(MemFlagsData::trusted(), word, address, offset as i32);
    }

    fn cold_block(&mut self) -> Block {
        let block = self.builder.create_block();
        self.builder.set_cold_block(block);
        block
    }

    /// Jumps to a block, and goes on there.
    fn continue_in(&mut self, block: Block) {
        self.builder.ins().jump(block, []);
        self.builder.switch_to_block(block);
    }

    /// Goes on in a block that nothing reaches, after the current one has ended.
    fn continue_unreached(&mut self) {
        let unreached = self.builder.create_block();
        self.builder.switch_to_block(unreached);
    }

    /// Goes on if a condition holds, and otherwise jumps to a block.
    fn go_on_or(&mut self, condition: ir::Value, otherwise: Block) {
        let next = self.builder.create_block();
        self.builder.ins().brif(condition, next, [], otherwise, []);
        self.builder.switch_to_block(next);
    }

    /// Jumps to a block if a condition holds, and otherwise goes on.
    fn jump_if(&mut self, condition: ir::Value, target: Block) {
        let next = self.builder.create_block();
        self.builder.ins().brif(condition, target, [], next, []);
        self.builder.switch_to_block(next);
    }

    fn give_up_block(&mut self) -> Block {
        if let Some(&(_, block)) = self.give_ups.iter().rfind(|known| known.0 == self.line) {
            return block;
        }
        let block = self.cold_block();
        self.give_ups.push((self.line, block));
        block
    }

    fn give_up_if(&mut self, condition: ir::Value) {
        let give_up = self.give_up_block();
        self.jump_if(condition, give_up);
    }

    fn give_up_unless(&mut self, condition: ir::Value) {
        let give_up = self.give_up_block();
        self.go_on_or(condition, give_up);
    }

    /// Gives the call up, and returns a value for the code that follows, which is never reached.
    fn give_up(&mut self) -> Operand {
        let give_up = self.give_up_block();
        self.builder.ins().jump(give_up, []);
        self.continue_unreached();
        Operand { own_type: Type::NEVER, ..self.nil() }
    }
}
