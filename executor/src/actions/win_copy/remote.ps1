#!powershell

#AnsibleRequires -CSharpUtil Ansible.Basic

# win_copy with remote_src: both ends are on the host. It writes nothing, and returns what is to be
# copied as `steps`. With `measure` it only gives the size of a tree that has been copied.

$module = [Ansible.Basic.AnsibleModule]::Create($args, @{
        options = @{
            src = @{ type = 'path'; required = $true }
            dest = @{ type = 'path'; required = $true }
            force = @{ type = 'bool'; default = $true }
            measure = @{ type = 'bool'; default = $false }
        }
        supports_check_mode = $true
    })
$result = $module.Result
$separators = [char[]]('\', '/')
$deepest = 256
$changes = [Text.StringBuilder]::new()

# .NET does not know PowerShell's location or drives.
function Resolve-FilePath([string]$Path) {
    $full = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
    if ($full.Length -gt [IO.Path]::GetPathRoot($full).Length) { $full.TrimEnd($separators) } else { $full }
}

function Get-Checksum([string]$Path) {
    $hash = [Security.Cryptography.SHA1]::Create()
    $stream = [IO.File]::Open($Path, 'Open', 'Read', 'ReadWrite, Delete')
    try { [BitConverter]::ToString($hash.ComputeHash($stream)).Replace('-', '').ToLowerInvariant() }
    finally { $stream.Dispose(); $hash.Dispose() }
}

function Test-Stale([IO.FileInfo]$From, [IO.FileInfo]$To) {
    if (-not $To.Exists) { return $true }
    if (-not $module.Params.force) { return $false }
    (Get-Size $From) -ne (Get-Size $To) -or (Get-Checksum $From.FullName) -ne (Get-Checksum $To.FullName)
}

function Get-Size([IO.FileInfo]$File) {
    if (-not ($File.Attributes -band [IO.FileAttributes]::ReparsePoint)) { return $File.Length }

    # A link's length is not that of its target, which may be missing.
    try { $stream = $File.Open('Open', 'Read', 'ReadWrite, Delete') }
    catch [IO.FileNotFoundException] { return $null }
    try { $stream.Length } finally { $stream.Dispose() }
}

# Links are not followed, and a folder that cannot be listed counts for nothing.
function Get-TreeSize([IO.DirectoryInfo]$Folder) {
    [long]$size = 0
    try { $items = $Folder.GetFileSystemInfos() }
    catch [UnauthorizedAccessException] { return $size }
    foreach ($item in $items) {
        if ($item -is [IO.FileInfo]) { $size += $item.Length }
        elseif (-not ($item.Attributes -band [IO.FileAttributes]::ReparsePoint)) { $size += Get-TreeSize $item }
    }
    $size
}

function Add-Change([string]$Path) {
    if ([IO.File]::Exists($Path)) { $null = $changes.Append("-$Path`n") }
    $null = $changes.Append("+$Path`n")
}

function Compare-File([IO.FileInfo]$From) {
    $result.operation = 'file_copy'
    $result.original_basename = $From.Name

    $namesFolder = $result.dest[-1] -in $separators
    if ($namesFolder -or [IO.Directory]::Exists((Resolve-FilePath $result.dest))) {
        $result.dest = [IO.Path]::Combine($result.dest, $From.Name)
    }
    $to = Resolve-FilePath $result.dest
    $folder = [IO.Path]::GetDirectoryName($to)
    if ([IO.File]::Exists($folder)) { $module.FailJson("object at destination parent dir '$folder' is currently a file") }
    if (-not $namesFolder -and -not [IO.Directory]::Exists($folder)) { $module.FailJson("Destination directory '$folder' does not exist") }
    if ([IO.Directory]::Exists($to)) { $module.FailJson("cannot copy file from '$($From.FullName)' to '$to': dest is already a folder") }

    $result.checksum = if ($module.Params.force) { Get-Checksum $From.FullName } else { $null }
    $stale = Test-Stale $From $to
    if ($stale) { Add-Change $to }
    if ($stale -and -not $module.CheckMode) {
        $result.steps = @(
            if (-not [IO.Directory]::Exists($folder)) { @{ to = $folder; from = $null } }
            @{ to = $to; from = $From.FullName }
        )
    }
    $result.changed = $stale
    $result.size = if ([IO.File]::Exists($to)) { Get-Size $to } else { $null }
}

# Lists what differs. Nothing is written until all is listed, so dest may lie within src.
function Get-Difference([IO.DirectoryInfo]$From, [string]$To, [string]$Dest, [int]$Depth) {
    if ($Depth -gt $deepest) { $module.FailJson("'$($result.src)' is over $deepest folders deep: look for a link that loops") }
    if ([IO.File]::Exists($To)) { $module.FailJson("cannot copy folder from '$($From.FullName)' to '$To': dest is already a file") }
    if (-not [IO.Directory]::Exists($To)) {
        Add-Change "$To$([IO.Path]::DirectorySeparatorChar)"
        @{ to = $To; from = $null }
    }

    foreach ($item in $From.GetFileSystemInfos() | Sort-Object Name) {
        $target = [IO.Path]::Combine($To, $item.Name)
        if ($item -is [IO.DirectoryInfo]) {
            if ($item.FullName -ne $Dest) { Get-Difference $item $target $Dest ($Depth + 1) }
        }
        elseif ([IO.Directory]::Exists($target)) {
            $module.FailJson("cannot copy file from '$($item.FullName)' to '$target': dest is already a folder")
        }
        elseif (Test-Stale $item $target) {
            Add-Change $target
            @{ to = $target; from = $item.FullName }
        }
    }
}

function Compare-Tree([IO.DirectoryInfo]$From) {
    $result.operation = 'folder_copy'
    $dest = Resolve-FilePath $result.dest
    $to = $dest
    if ($result.src[-1] -notin $separators -and $From.Parent) {
        $to = [IO.Path]::Combine($dest, $From.Name)
        $result.dest = [IO.Path]::Combine($result.dest, $From.Name)
    }
    $parent = [IO.Path]::GetDirectoryName($to)
    if ([IO.File]::Exists($parent)) {
        $module.FailJson("cannot copy file from '$($From.FullName)' to '$to': object at dest parent dir is not a folder")
    }

    $steps = @(if (-not $module.Params.measure) { Get-Difference $From $to $dest 0 })
    $result.changed = $steps.Count -gt 0
    if ($result.changed -and -not $module.CheckMode) {
        $result.steps = $steps
        return
    }
    $result.size = if ([IO.Directory]::Exists($to)) { Get-TreeSize $to } else { $null }
}

$result.src = $module.Params.src
$result.dest = $module.Params.dest
try {
    $source = Resolve-FilePath $result.src
    if ([IO.Directory]::Exists($source)) { Compare-Tree $source }
    elseif ([IO.File]::Exists($source)) { Compare-File $source }
    else { $module.FailJson("Cannot copy src file: '$($result.src)' as it does not exist") }
}
catch [IO.IOException], [UnauthorizedAccessException], [Management.Automation.DriveNotFoundException] {
    $module.FailJson("cannot copy '$($result.src)' to '$($result.dest)': $($_.Exception.GetBaseException().Message)")
}
if ($module.DiffMode) { $module.Diff.prepared = $changes.ToString() }
$module.ExitJson()
