//! Our passes in pipelines that another program builds and runs: `opt`, or a Julia built from source.

use std::cell::RefCell;

use super::driver::Driver;
use super::hazards::{Input, defuse};
use super::registry::Registry;
use crate::ir::{self, Analyses, Change, Level, PassList, RunnablePass, Unit, Vocabulary};
use crate::passes::Destination;

/// The registered passes, for a PassBuilder that we do not own. They fail as LLVM's own do: a bad
/// parameter is printed, and a refusal is an error diagnostic.
pub const VOCABULARY: &&dyn Vocabulary = &(&Registered as &dyn Vocabulary);

/// Whether the running LLVM lays out its classes as the headers that we were built with do.
pub fn check_llvm() -> Result<(), String> {
    let [built, running] = ir::llvm_versions();
    if built != running {
        return Err(format!(
            "it was built with the headers of LLVM {}.{}, but LLVM {}.{} is running",
            built.0, built.1, running.0, running.1
        ));
    }
    if !ir::has_release_layouts() {
        return Err(
            "the running LLVM was built with assertions, which change its layouts".to_owned()
        );
    }
    Ok(())
}

/// Has `rust-cancellation` keep regions in a field of the task, for the host's own runtime.
/// `offsets` are its parameters.
pub fn use_task_field(offsets: &[(&str, usize)]) -> Result<(), String> {
    let offsets: String = offsets.iter().map(|(name, bytes)| format!("{name}={bytes};")).collect();
    // Our reset-safe allocators know only our own slots.
    let parameters = offsets + "close-on-allocation";
    let driver = Driver::new(Destination::Standalone);
    driver.create(&format!("rust-cancellation<{parameters}>"));
    driver.conclude(Ok(()))?;
    Registry::update(|registry| {
        registry.exchange(super::builtin::cancellation_in_task_field(&parameters));
        registry.remove("rust-autocancel");
        Ok(())
    })
}

/// Appends the passes of a pipeline string to the host's `list`, or none of them.
pub fn append(list: &mut PassList<'_>, text: &str, destination: Destination) -> Result<(), String> {
    let driver = Driver::new(destination);
    let mut passes = ir::OwnedPassList::new(list.level());
    let reported = Reporting(&driver, destination);
    let text = defuse(text, Input::Host(list.level()))?;
    driver.conclude(passes.list().parse(&text, &reported))?;
    list.insert(list.len(), passes);
    Ok(())
}

struct Reporting<'a>(&'a Driver, Destination);

impl Vocabulary for Reporting<'_> {
    fn pass(&self, text: &str, level: Level) -> Option<Box<dyn RunnablePass>> {
        let driver = Driver::with(self.0.registry.clone(), self.1);
        match driver.pass(text, level) {
            Some(pass) => Some(Box::new(Reported { pass, driver })),
            // Made again, so that the reason is left with the driver that will be asked.
            None => driver.has_failed().then(|| self.0.pass(text, level))?,
        }
    }

    fn has_failed(&self) -> bool {
        false
    }
}

struct Registered;

impl Vocabulary for Registered {
    fn pass(&self, text: &str, level: Level) -> Option<Box<dyn RunnablePass>> {
        thread_local!(static LAST_PRINTED: RefCell<String> = RefCell::default());
        let driver = Driver::new(Destination::Standalone);
        let pass = Reporting(&driver, Destination::Standalone).pass(text, level);
        // LLVM asks for a name several times, at each level.
        if let Err(error) = driver.conclude(Ok(()))
            && LAST_PRINTED.replace(error.clone()) != error
        {
            eprintln!("RustLowering: {error}");
        }
        pass
    }

    fn has_failed(&self) -> bool {
        false
    }
}

/// A pass whose failure goes to the diagnostic handler of the module's context.
struct Reported {
    pass: Box<dyn RunnablePass>,
    driver: Driver,
}

impl RunnablePass for Reported {
    fn name(&self) -> &str {
        self.pass.name()
    }

    fn level(&self) -> Level {
        self.pass.level()
    }

    fn is_required(&self) -> bool {
        self.pass.is_required()
    }

    fn run<'ir>(&mut self, unit: Unit<'ir>, analyses: &mut Analyses<'ir>) -> Change {
        let module = unit.module();
        let change = self.pass.run(unit, analyses);
        if let Err(error) = self.driver.conclude(Ok(())) {
            module.report_error(&error);
        }
        change
    }
}
