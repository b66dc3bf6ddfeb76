//! A module together with every util that it needs.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::lookup::FoundModule;
use super::scan::{self, Import, Needs};
use super::source::sha256;
use super::{SearchPaths, SourceFile, SourceKind, SuppliedUtils, utils};
use crate::Error;
use crate::resource::{FileResource, RUNNER};

/// Galaxy's modules use fewer than ten.
const MAX_UTILS: usize = 256;
const ADD_TYPE: &str = "Ansible.ModuleUtils.AddType";

/// Where a module reads its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArgumentStyle {
    Variable,
    JsonFile,
    PairsFile,
}

/// What a worker keeps under one hash: a script, or the C# of one assembly.
#[derive(Debug, serde::Serialize)]
pub(crate) struct Unit {
    pub(crate) name: String,
    pub(crate) hash: String,
    pub(crate) built_in: bool,
    pub(crate) texts: Vec<String>,
    /// The hashes of the assemblies that this one uses.
    pub(crate) links: Vec<String>,
}

/// A module together with every util that it needs.
#[derive(Debug)]
pub struct Manifest {
    name: String,
    files: Vec<SourceFile>,
    warnings: Vec<String>,
    pub(crate) module: Unit,
    pub(crate) scripts: Vec<Unit>,
    pub(crate) assemblies: Vec<Unit>,
    pub(crate) style: ArgumentStyle,
    pub(crate) minimum_powershell: Option<String>,
    pub(crate) minimum_windows: Option<String>,
    pub(crate) needs_become: bool,
    pub(crate) needs_action: bool,
    pub(crate) is_supplied: bool,
    pub(crate) resource: Option<FileResource>,
}

impl Manifest {
    /// The module's full name, after redirects.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The utils in the order of loading, and then the module.
    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter()
    }

    /// What the user should know about this module, such as its deprecation.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// If the module is a resource, its attributes as JSON Schema.
    pub fn resource_schema(&self) -> Option<serde_json::Value> {
        self.resource.as_ref().map(FileResource::schema)
    }

    pub(crate) fn units(&self) -> impl Iterator<Item = &Unit> {
        [&self.module]
            .into_iter()
            .chain(&self.scripts)
            .chain(&self.assemblies)
    }

    /// All of the C# as one assembly, as Ansible compiles it. Utils that use each other's internals,
    /// or each other without a `using` line, need this.
    pub(crate) fn merged_assembly(&self) -> Unit {
        let units = || self.assemblies.iter();
        Unit {
            name: units()
                .map(|unit| unit.name.as_str())
                .collect::<Vec<_>>()
                .join(", "),
            hash: sha256(&units().map(|unit| unit.hash.as_str()).collect::<String>()),
            built_in: false,
            texts: units().flat_map(|unit| unit.texts.clone()).collect(),
            links: Vec::new(),
        }
    }

    /// For a module that Ansible has chosen. `name` is its full name.
    #[doc(hidden)]
    pub fn supplied(
        name: String,
        source: SourceFile,
        utils: &SuppliedUtils,
    ) -> Result<Self, Error> {
        let found = FoundModule {
            name,
            source,
            warnings: Vec::new(),
            needs_action: false,
        };
        Ok(Self {
            // Ansible has decided both.
            needs_become: false,
            style: ArgumentStyle::Variable,
            is_supplied: true,
            ..Self::build_with(&SearchPaths::default(), utils, found)?
        })
    }

    pub(super) fn build(paths: &SearchPaths, found: FoundModule) -> Result<Self, Error> {
        Self::build_with(paths, &SuppliedUtils::default(), found)
    }

    fn build_with(
        paths: &SearchPaths,
        supplied: &SuppliedUtils,
        found: FoundModule,
    ) -> Result<Self, Error> {
        let mut graph = UtilGraph {
            paths,
            supplied,
            nodes: IndexMap::new(),
            finished: Vec::new(),
        };
        let resource = FileResource::read(&found.source)?;
        let root = match resource {
            Some(_) => graph.add_resource(&found.source)?,
            None => graph.add(found.source)?,
        };
        // Ansible imports it along with any C#, and modules count on that. Importing it for those
        // that never call it would double the cost of a small task.
        if graph
            .nodes
            .values()
            .any(|node| calls_add_type(&node.source))
        {
            graph.import(SourceKind::PowerShellUtil, ADD_TYPE)?;
        }

        let groups = graph.assembly_groups();
        let scripts: Vec<_> = graph.of_kind(SourceKind::PowerShellUtil).collect();
        let needs = || graph.nodes.values().map(|node| &node.needs);
        let highest = |version: fn(&Needs) -> &Option<Vec<u32>>| {
            let parts = needs().filter_map(|needs| version(needs).as_ref()).max()?;
            Some(
                parts
                    .iter()
                    .map(u32::to_string)
                    .collect::<Vec<_>>()
                    .join("."),
            )
        };
        let module = &graph.nodes[root];
        let style = match (
            module.needs.has_directives,
            module.source.text().contains("WANT_JSON"),
        ) {
            (true, _) => ArgumentStyle::Variable,
            (false, true) => ArgumentStyle::JsonFile,
            (false, false) => ArgumentStyle::PairsFile,
        };
        let order = groups.iter().flatten().chain(&scripts).chain([&root]);
        let mut warnings = found.warnings;
        if found.needs_action {
            warnings.push(format!(
                "{} will not run without its Python action plugin.",
                found.name
            ));
        }
        Ok(Self {
            name: found.name,
            files: order
                .map(|&index| graph.nodes[index].source.clone())
                .collect(),
            warnings,
            module: script_unit(&module.source),
            scripts: scripts
                .iter()
                .map(|&index| script_unit(&graph.nodes[index].source))
                .collect(),
            assemblies: graph.assembly_units(&groups),
            style,
            minimum_powershell: highest(|needs| &needs.powershell_version),
            minimum_windows: highest(|needs| &needs.windows_version),
            needs_become: needs().any(|needs| needs.become_system),
            needs_action: found.needs_action,
            is_supplied: false,
            resource,
        })
    }
}

/// The assemblies of a worker's extension, each after those that it uses.
pub(crate) fn extension_units(name: &str) -> Result<Vec<Unit>, Error> {
    let mut graph = UtilGraph {
        paths: &SearchPaths::default(),
        supplied: &SuppliedUtils::default(),
        nodes: IndexMap::new(),
        finished: Vec::new(),
    };
    graph.add_extension(name)?;
    Ok(graph.assembly_units(&graph.assembly_groups()))
}

fn calls_add_type(source: &SourceFile) -> bool {
    source.kind() != SourceKind::CSharpUtil
        && source.text().to_lowercase().contains("add-csharptype")
}

fn script_unit(source: &SourceFile) -> Unit {
    Unit {
        name: source.script_name(),
        hash: sha256(&(source.script_name() + source.sha256())),
        built_in: source.path().is_none(),
        texts: vec![source.text().to_owned()],
        links: Vec::new(),
    }
}

struct UtilNode {
    source: SourceFile,
    needs: Needs,
    uses: Vec<usize>,
}

struct UtilGraph<'a> {
    paths: &'a SearchPaths,
    supplied: &'a SuppliedUtils,
    nodes: IndexMap<(SourceKind, String), UtilNode>,
    /// Each node after those that it uses, cycles apart.
    finished: Vec<usize>,
}

impl UtilGraph<'_> {
    fn add(&mut self, source: SourceFile) -> Result<usize, Error> {
        if self.nodes.len() > MAX_UTILS {
            return Err(Error::module(
                format!(
                    "{}: a module may use at most {MAX_UTILS} utils",
                    source.origin()
                ),
                "merge some of them",
            ));
        }
        let mut needs = match source.kind() {
            SourceKind::CSharpUtil => scan::csharp(source.text()),
            _ => scan::powershell(source.text()),
        };
        let imports = std::mem::take(&mut needs.imports);
        let key = (source.kind(), source.name().to_lowercase());
        let (index, _) = self.nodes.insert_full(
            key,
            UtilNode {
                source,
                needs,
                uses: Vec::new(),
            },
        );
        for import in imports {
            let used = self.resolve(index, &import)?;
            self.nodes[index].uses.extend(used);
        }
        self.finished.push(index);
        Ok(index)
    }

    fn add_resource(&mut self, file: &SourceFile) -> Result<usize, Error> {
        // The file may call it while it is being imported.
        if calls_add_type(file) {
            self.import(SourceKind::PowerShellUtil, ADD_TYPE)?;
        }
        self.add(file.as_util())?;
        self.add(SourceFile::built_in(
            RUNNER.0,
            SourceKind::Module,
            &[RUNNER.1],
        ))
    }

    /// `None` for a namespace of the worker itself.
    fn add_extension(&mut self, name: &str) -> Result<Option<usize>, Error> {
        let kind = SourceKind::CSharpUtil;
        if let Some(index) = self.nodes.get_index_of(&(kind, name.to_lowercase())) {
            return Ok(Some(index));
        }
        let Some(parts) = winvoke_wrappers::extension(name) else {
            return Ok(None);
        };
        let index = self.add(SourceFile::built_in(name, kind, &parts))?;
        for namespace in parts.into_iter().flat_map(scan::own_namespaces) {
            let used = self.add_extension(namespace)?;
            self.nodes[index].uses.extend(used);
        }
        Ok(Some(index))
    }

    fn resolve(&mut self, importer: usize, import: &Import) -> Result<Option<usize>, Error> {
        let name = utils::absolute_name(self.nodes[importer].source.name(), &import.name);
        if let Some(name) = &name
            && let Some(used) = self.import(import.kind, name)?
        {
            return Ok(Some(used));
        }
        let name = name.as_ref().unwrap_or(&import.name);
        // A `using` line may name a further namespace of a util that is already here.
        let declaring = self.nodes.values().position(|node| {
            node.source.kind() == SourceKind::CSharpUtil
                && scan::declares_namespace(node.source.text(), name)
        });
        let source = &self.nodes[importer].source;
        match declaring {
            Some(used) if source.kind() == SourceKind::CSharpUtil => Ok(Some(used)),
            _ if import.optional => Ok(None),
            _ => Err(utils::missing(source, import.line, import.kind, name)),
        }
    }

    fn import(&mut self, kind: SourceKind, name: &str) -> Result<Option<usize>, Error> {
        match self.nodes.get_index_of(&(kind, name.to_lowercase())) {
            Some(index) => Ok(Some(index)),
            None => {
                let among = |files| SuppliedUtils::named(files, kind, name);
                let source = match among(&self.supplied.own) {
                    None => {
                        utils::find(self.paths, kind, name)?.or_else(|| among(&self.supplied.core))
                    }
                    own => own,
                };
                source.map(|source| self.add(source)).transpose()
            }
        }
    }

    fn of_kind(&self, kind: SourceKind) -> impl Iterator<Item = usize> {
        self.finished
            .iter()
            .copied()
            .filter(move |&index| self.nodes[index].source.kind() == kind)
    }

    /// A node and all that it uses, however indirectly.
    fn dependencies_of(&self, start: usize) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                pending.extend(&self.nodes[index].uses);
            }
        }
        reached
    }

    /// Each C# util is an assembly, so that modules share it. Utils that use each other reach the
    /// same set, and share one.
    fn assembly_groups(&self) -> Vec<Vec<usize>> {
        let mut groups: IndexMap<BTreeSet<usize>, Vec<usize>> = IndexMap::new();
        for index in self.of_kind(SourceKind::CSharpUtil) {
            groups
                .entry(self.dependencies_of(index))
                .or_default()
                .push(index);
        }
        groups.sort_by(|first, _, second, _| first.len().cmp(&second.len()));
        let mut groups: Vec<_> = groups.into_values().collect();
        for group in &mut groups {
            group.sort_by_key(|&index| self.nodes[index].source.sha256());
        }
        groups
    }

    fn assembly_units(&self, groups: &[Vec<usize>]) -> Vec<Unit> {
        let mut units: Vec<Unit> = Vec::new();
        for group in groups {
            let reached = self.dependencies_of(group[0]);
            let earlier = groups
                .iter()
                .zip(&units)
                .filter(|(other, _)| reached.contains(&other[0]));
            let mut links: Vec<_> = earlier.map(|(_, unit)| unit.hash.clone()).collect();
            links.sort();
            let sources = || group.iter().map(|&index| &self.nodes[index].source);
            units.push(Unit {
                name: sources()
                    .map(SourceFile::script_name)
                    .collect::<Vec<_>>()
                    .join(", "),
                hash: sha256(
                    &(sources().map(SourceFile::sha256).collect::<String>() + &links.concat()),
                ),
                built_in: sources().all(|source| source.path().is_none()),
                texts: sources()
                    .flat_map(SourceFile::parts)
                    .map(str::to_owned)
                    .collect(),
                links,
            });
        }
        units
    }
}
