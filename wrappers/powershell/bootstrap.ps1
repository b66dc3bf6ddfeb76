# Compiles the worker, or loads it if this host has compiled it already, and returns it. $Parts holds:
#   0..5  this script, the AddType util, prepare_module.ps1, launch.ps1, launch_child.ps1 and reset_scope.ps1
#   6, 7  the origin of a compiled worker ('parent' for a child) and its image; both may be empty
#   8..   unless this is a child, warm_up.ps1 and the worker's C# files
param ([string[]] $Parts)

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

# Add-CSharpType looks for this table. It is plain data, as no type of ours exists yet.
$cache = @{
    Compiled = [Collections.Hashtable]::new([StringComparer]::Ordinal)
    Salt = $null
    Images = @{}
    LinkedImages = @()
    OnCompiled = $null
}
[AppDomain]::CurrentDomain.SetData('Winvoke.AssemblyCache', $cache)

$version = "$($PSVersionTable.PSVersion)"
$origin = "$([Environment]::MachineName) $version $([IntPtr]::Size)"
$isChild = $Parts[6] -ceq 'parent'
if ($isChild -or $Parts[6] -ceq $origin) {
    $image = [Convert]::FromBase64String($Parts[7])
    $cache.Compiled['worker'] = @{ Assembly = [Reflection.Assembly]::Load($image); Image = $image }
}
else {
    $helper = [powershell]::Create([initialsessionstate]::CreateDefault2())
    $warming = $helper.AddScript($Parts[8]).BeginInvoke()
    $null = New-Module -Name Ansible.ModuleUtils.AddType -ScriptBlock ([ScriptBlock]::Create($Parts[1]))
    Add-CSharpType -References $Parts[9..($Parts.Length - 1)]
    # Nothing of it may go on during a task.
    $null = $warming.AsyncWaitHandle.WaitOne()
    $helper.Runspace.Dispose()
    $helper.Dispose()
}
[Winvoke.Worker.Server]::new($cache, $Parts[0..5], $isChild, $origin, $version, "$($ExecutionContext.SessionState.LanguageMode)")
