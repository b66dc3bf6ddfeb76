# Keeps a copy of a file that a module is about to change.

#AnsibleRequires -CSharpUtil Ansible._Files

function Get-UnusedBackupName([string]$Path) {
    # Tasks share a process id and many run in one second, so take the next second that is free.
    $time = [DateTime]::Now
    do {
        $name = "$Path.$PID.$($time.ToString('yyyyMMdd-HHmmss', [cultureinfo]::InvariantCulture)).bak"
        $time = $time.AddSeconds(1)
    } while (Test-Path -LiteralPath $name -ErrorAction Ignore)
    $name
}

function Backup-File {
    <#
    .SYNOPSIS
    Copies a file to PATH.PID.TIME.bak and returns that name, or $null if there is no such file.
    The copy is never more readable than the file. With -WhatIf it only returns the name.
    #>
    [CmdletBinding(SupportsShouldProcess = $true)]
    param([Parameter(Mandatory = $true, ValueFromPipeline = $true)][string]$path)

    process {
        if (-not (Test-Path -LiteralPath $path -PathType Leaf)) { return $null }

        $copy = Get-UnusedBackupName $path
        if (-not $PSCmdlet.ShouldProcess($copy, 'Create backup')) { return $copy }
        try {
            # .NET does not know PowerShell's location or drives.
            [Ansible._Files.Backup]::Make($PSCmdlet.GetUnresolvedProviderPathFromPSPath($path), $PSCmdlet.GetUnresolvedProviderPathFromPSPath($copy))
        }
        catch {
            throw "Failed to create backup file '$copy' from '$path'. ($($_.Exception.GetBaseException().Message))"
        }
        $copy
    }
}

Export-ModuleMember -Function Backup-File
