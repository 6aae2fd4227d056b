//! The rules of lifetimes and threads that the compiler enforces.
//!
//! Stable rustdoc accepts any error from a `compile_fail` block. So each program here is also run
//! without its wrong line, which shows that the line is the reason.

macro_rules! rules {
    ($($name:ident, $code:ident { $before:literal, wrong: $wrong:literal, $after:literal })+) => {$(
        #[doc = concat!("```\n", program!($before, "", $after))]
        #[doc = concat!("```compile_fail,", stringify!($code), "\n", program!($before, $wrong, $after))]
        struct $name;
    )+};
}

macro_rules! program {
    ($before:literal, $wrong:literal, $after:literal) => {
        concat!(
            "use askew::*; use std::thread;\n",
            "let context = Context::cpu()?;\n",
            "let mut tensor = Tensor::<f32>::zeros(&context, &[1; 4])?;\n",
            concat!($before, "\n", $wrong, "\n", $after, "\n"),
            "Ok::<(), Error>(())\n```"
        )
    };
}

rules! {
    AViewKeepsItsTensor, E0505 {
        "let view = tensor.view().select(0, 0)?.reshape(&[1])?;",
        wrong: "drop(tensor);",
        "view.get(&[0])?;"
    }
    ASliceKeepsItsTensorUnchanged, E0502 {
        "let slice = tensor.view().as_slice()?;",
        wrong: "tensor.as_mut_slice()?[0] = 1.0;",
        "assert_eq!(slice, [0.0]);"
    }
    ASliceOfAWritableViewKeepsItUnchanged, E0502 {
        "let mut view = tensor.view_mut(); let slice = view.view().as_slice()?;",
        wrong: "*view.get_mut(&[0; 4])? = 1.0;",
        "assert_eq!(slice, [0.0]);"
    }
    ATensorHasOneWritableView, E0499 {
        "let mut view = tensor.view_mut();",
        wrong: "tensor.view_mut();",
        "view.get_mut(&[0; 4])?;"
    }
    APartTakesThePlaceOfItsWritableView, E0382 {
        "let mut whole = tensor.view_mut(); let mut part = whole.select(0, 0)?;",
        wrong: "whole.get_mut(&[0; 4])?;",
        "part.get_mut(&[0; 3])?;"
    }
    AnOutputIsNoInput, E0502 {
        "let upsample = Upsample::new([1, 1]);",
        wrong: "upsample.forward_into(&context, &tensor, &mut tensor)?;",
        "upsample.forward_into(&context, &tensor.view().to_tensor(&context)?, &mut tensor)?;"
    }
    AViewKeepsItsImport, E0505 {
        "let import = unsafe { ForeignTensor::<f32>::from_dlpack(tensor.into_dlpack()?) }?;
         let view = import.view();",
        wrong: "drop(import);",
        "view.get(&[0; 4])?;"
    }
    ABuilderKeepsItsLists, E0505 {
        "let mean = vec![1.0]; let crop = Crop::quads([1, 1]).mean(&mean);",
        wrong: "drop(mean);",
        "crop.output_shape(&[1; 3], 1)?;"
    }
    ABuilderKeepsTheContextThatItSharesWith, E0505 {
        "let builder = Context::builder().share_scratch(&context);",
        wrong: "drop(context);",
        "builder.build()?;"
    }
    ADryRunStaysInItsClosure, E0521 {
        "let mut kept: Option<&Context> = None; context.scratch_needed(|dry_run| {",
        wrong: "kept = Some(dry_run);",
        "Ok(()) })?;"
    }
    AViewStaysOutOfAThreadThatMayOutliveIt, E0597 {
        "let view = tensor.view(); let read = move || view.get(&[0; 4]);",
        wrong: "thread::spawn(read);",
        "thread::scope(|scope| scope.spawn(read).join().unwrap())?;"
    }
    AContextOutlivesTheThreadsThatUseIt, E0505 {
        "thread::scope(|scope| { scope.spawn(|| context.num_threads());",
        wrong: "drop(context);",
        "});"
    }
    OneThreadWritesAView, E0499 {
        "let mut view = tensor.view_mut();
         thread::scope(|scope| { scope.spawn(|| view.get_mut(&[0; 4]).is_ok());",
        wrong: "scope.spawn(|| view.get_mut(&[0; 4]).is_ok());",
        "});"
    }
    ALoopMayBeSharedByThreads, E0277 {
        "let calls = std::cell::Cell::new(0); Context::builder().parallel_for(move |_, _| {",
        wrong: "calls.set(1);",
        "}).build()?;"
    }
    ALoopMayMoveToAnotherThread, E0277 {
        "static LOCK: std::sync::Mutex<u8> = std::sync::Mutex::new(0);
         let guard = LOCK.lock().unwrap(); Context::builder().parallel_for(move |_, _| {",
        wrong: "drop(&guard);",
        "}).build()?;"
    }
    ALoopBorrowsNothing, E0373 {
        "let limit = 1; Context::builder().parallel_for(|count, _| {",
        wrong: "assert!(count < limit);",
        "}).build()?;"
    }
    OnlyAskewAddsElements, E0277 {
        "#[derive(Clone, Copy, Debug)] struct Name(&'static str);",
        wrong: "impl Element for Name {}",
        ""
    }
}
