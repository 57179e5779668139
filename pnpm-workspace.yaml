packages:
  - packages/*
  - tools/*
linkWorkspacePackages: true
onlyBuiltDependencies:
  - esbuild
# Tests and samples import any package from the root. The root cannot list them: npm reads its manifest for an
# install from git, and does not know the workspace protocol.
publicHoistPattern:
  - "@ssara/*"
confirmModulesPurge: false
