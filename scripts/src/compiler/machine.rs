//! Has Cranelift compile a program for this processor, and holds the code.

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::{
    Result, Unsupported,
    infer::Types,
    lower::{self, Target},
    program::Program,
    runtime::{Entry, LARGEST_FRAME},
    unsupported,
};

const SETTINGS: [(&str, &str); 7] = [
    ("opt_level", "speed"),
    // The verifier takes a third of the time of compiling, so only the tests run it.
    ("enable_verifier", if cfg!(test) { "true" } else { "false" }),
    ("unwind_info", "false"),
    ("enable_probestack", "true"),
    ("probestack_strategy", "inline"),
    // `cranelift-jit` needs these two.
    ("use_colocated_libcalls", "false"),
    ("is_pic", "false"),
];

/// The machine code of a program.
pub(super) struct Code {
    pub entry: Entry,
    /// It owns the memory of the code, and is `None` only while that is freed.
    module: Mutex<Option<JITModule>>,
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            // Safety: whoever calls `entry` holds this `Code` meanwhile, so nothing is running.
            unsafe { module.free_memory() };
        }
    }
}

fn failed(error: impl std::fmt::Display) -> Unsupported {
    Unsupported::at_no_line(format!("machine code cannot be made here ({error})"))
}

fn new_module() -> Result<JITModule> {
    let mut flags = settings::builder();
    for (name, value) in SETTINGS {
        flags.set(name, value).map_err(failed)?;
    }
    let processor = cranelift_native::builder().map_err(failed)?;
    let processor = processor.finish(settings::Flags::new(flags)).map_err(failed)?;
    Ok(JITModule::new(JITBuilder::with_isa(processor, default_libcall_names())))
}

pub(super) fn compile(program: &Program, types: &Types) -> Result<Code> {
    let mut module = new_module()?;
    let functions = (0..program.functions.len()).map(Target::Function);
    let targets = Vec::from_iter(functions.chain([Target::Entry, Target::Trampoline]));
    let mut ids = Vec::new();
    for &target in &targets {
        let signature = lower::signature(&module, program, types, target);
        ids.push(module.declare_anonymous_function(&signature).map_err(failed)?);
    }
    let entry_id = ids[program.functions.len()];
    let trampoline = ids[program.functions.len() + 1];
    let mut context = module.make_context();
    let builder_context = &mut FunctionBuilderContext::new();
    for (&target, &id) in targets.iter().zip(&ids) {
        context.func.signature = lower::signature(&module, program, types, target);
        let compilation =
            lower::Compilation { program, types, ids: &ids, trampoline, module: &mut module };
        lower::function(compilation, target, &mut context.func, builder_context)?;
        module.define_function(id, &mut context).map_err(|error| failed(format!("{error:?}")))?;
        let frame = context.compiled_code().and_then(|code| code.buffer.frame_layout());
        if let Target::Function(function) = target
            && frame.is_some_and(|frame| frame.frame_to_fp_offset as usize > LARGEST_FRAME)
        {
            return unsupported(
                program.functions[function].line,
                "this function is too long; split it",
            );
        }
        module.clear_context(&mut context);
    }
    module.finalize_definitions().map_err(failed)?;
    let address = module.get_finalized_function(entry_id);
    // Safety: that function has the signature of `Entry`, in the platform's own calling convention.
    let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
    Ok(Code { entry, module: Mutex::new(Some(module)) })
}
