# Compiles the worker, or loads it if this host has compiled it already, and returns it. $Parts holds:
#   0..5  this script, the AddType util, prepare_module.ps1, launch.ps1, launch_child.ps1 and reset_scope.ps1
#   6, 7  the origin of a compiled worker ('parent' for a child) and its image; both may be empty
#   8     a script to warm up with, which for a child may be empty
#   9..   unless this is a child, the worker's C# files
param ([string[]] $Parts)

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

$version = "$($PSVersionTable.PSVersion)"
$origin = "$([Environment]::MachineName) $version $([IntPtr]::Size)"
$isChild = $Parts[6] -ceq 'parent'
if ($isChild -or $Parts[6] -ceq $origin) {
    $image = [Convert]::FromBase64String($Parts[7])
    $null = [Reflection.Assembly]::Load($image)
    if ($isChild -and $Parts[8]) { & ([ScriptBlock]::Create($Parts[8])) }
}
else {
    $helper = [powershell]::Create([initialsessionstate]::CreateDefault2())
    $warming = $helper.AddScript($Parts[8]).BeginInvoke()
    $null = New-Module -Name Ansible.ModuleUtils.AddType -ScriptBlock ([ScriptBlock]::Create($Parts[1]))
    # Add-CSharpType leaves the image here, as no type of ours exists yet.
    $store = @{}
    [AppDomain]::CurrentDomain.SetData('Winvoke.AssemblyStore', $store)
    Add-CSharpType -References $Parts[9..($Parts.Length - 1)]
    $image = $store.Image
    # Nothing of it may go on during a task.
    $null = $warming.AsyncWaitHandle.WaitOne()
    $helper.Runspace.Dispose()
    $helper.Dispose()
}
[Winvoke.Worker.Server]::new([byte[]]$image, $Parts[0..5], $isChild, $origin, $version, "$($ExecutionContext.SessionState.LanguageMode)")
