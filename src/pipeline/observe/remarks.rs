//! What the passes say about the code, and at which lines of Julia source.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Question, Table, is_of_interest, running_class};
use crate::ir::{
    EmittedRemark, Function, Inst, Module, Remark, RemarkCapture, SourceFrame, Watcher,
};
use crate::pipeline::survey::name_of;

/// Finds a row for each remark: the pass, `passed`, `missed` or `analysis`, the remark's name and
/// message, and then a function, a file and a line for each frame, innermost first.
pub struct Remarks {
    only: Option<String>,
    rows: Mutex<Table>,
}

impl Remarks {
    /// Those of one pass, or of all.
    pub fn new(pass: Option<&str>) -> Result<Self, String> {
        Ok(Self { only: pass.map(running_class).transpose()?, rows: Mutex::default() })
    }

    fn record(&self, class: &str, remark: &EmittedRemark<'_>) {
        let kind = match remark.kind {
            Remark::Passed => "passed",
            Remark::Missed => "missed",
            Remark::Analysis => "analysis",
        };
        let mut row =
            vec![name_of(class), kind.into(), remark.name.clone(), remark.message.clone()];
        for SourceFrame { function, file, line } in frames(remark) {
            // Julia ends the names of inlined functions with a semicolon.
            row.extend([function.trim_end_matches(';').to_owned(), file, line.to_string()]);
        }
        self.rows.lock().push(row);
    }
}

impl Question for Remarks {
    fn watcher(self: Arc<Self>, class: &str) -> Option<Box<dyn Watcher>> {
        let wanted = self.only.as_ref().is_none_or(|only| only == class);
        wanted
            .then(|| Box::new(Listener { remarks: self, class: class.into(), capture: None }) as _)
    }

    fn findings(&self) -> Table {
        self.rows.lock().clone()
    }
}

struct Listener {
    remarks: Arc<Remarks>,
    class: String,
    capture: Option<RemarkCapture>,
}

impl Watcher for Listener {
    fn before(&mut self, module: Module<'_>, _: Option<Function<'_>>) {
        let (remarks, class) = (self.remarks.clone(), self.class.clone());
        let take = move |remark: EmittedRemark<'_>| {
            if is_of_interest(remark.function) {
                remarks.record(&class, &remark);
            }
        };
        self.capture = Some(RemarkCapture::begin(module, Box::new(take)));
    }

    fn after(&mut self, _: Module<'_>, _: Option<Function<'_>>, _: bool) {
        self.capture = None;
    }
}

/// One of LLVM's remarks keeps only its innermost line, which is usually in Base. The calls that it was inlined
/// through are those of the instructions at that line. Where these differ, the frames that they
/// share are kept.
fn frames(remark: &EmittedRemark<'_>) -> Vec<SourceFrame> {
    if let Some(inst) = remark.inst {
        return inst.source_frames();
    }
    let at_line = |inst: Inst<'_>| {
        Some(inst.source_frames()).filter(|frames| {
            frames.first().is_some_and(|top| top.line == remark.line && top.file == remark.file)
        })
    };
    let mut chains: Vec<_> =
        remark.block.iter().flat_map(|block| block.insts()).filter_map(at_line).collect();
    if chains.is_empty() {
        chains.extend(remark.function.insts().filter_map(at_line));
    }
    let Some((first, others)) = chains.split_first() else {
        let (file, line) = (remark.file.clone(), remark.line);
        return Vec::from_iter((line > 0).then(|| SourceFrame {
            function: String::new(),
            file,
            line,
        }));
    };
    first.iter().filter(|frame| others.iter().all(|chain| chain.contains(frame))).cloned().collect()
}
