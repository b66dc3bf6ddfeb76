# Gives the global scope what a module expects to find there. $_ has its Module, Utils, Arguments and Standalone.

$ErrorActionPreference = 'Stop'
$global:complex_args = $_.Arguments
${function:global:<AnsibleModule>} = $_.Module

if ($_.Standalone) {
    ${function:global:Write-Host} = { [Console]::WriteLine("$args") }
    return
}

$global:ErrorActionPreference = 'Stop'
# Under Ansible, too, this text joins the module's output.
${function:global:Write-Host} = { param ([object] $msg) $msg }

foreach ($util in $_.Utils.GetEnumerator()) {
    $imported = New-Module -Name $util.Key -ScriptBlock $util.Value
    Import-Module -ModuleInfo $imported -Scope Global -DisableNameChecking
}
