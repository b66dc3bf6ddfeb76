using System;
using System.Collections.Generic;

namespace Winvoke.Check
{
    /// <summary>
    /// What a script may use in a kept worker. An entry must leave nothing in the process that the worker does not
    /// restore, must run no text as code, and must give no object that all tasks share. What it does to the host does not matter.
    /// </summary>
    internal static class Harmless
    {
        public static readonly HashSet<string> Syntax = Words(@"
            ArrayExpressionAst ArrayLiteralAst AssignmentStatementAst AttributeAst AttributedExpressionAst BinaryExpressionAst
            BreakStatementAst CatchClauseAst CommandExpressionAst CommandParameterAst ConstantExpressionAst ContinueStatementAst
            ConvertExpressionAst DoUntilStatementAst DoWhileStatementAst ExitStatementAst ExpandableStringExpressionAst
            FileRedirectionAst ForEachStatementAst ForStatementAst FunctionDefinitionAst HashtableAst IfStatementAst
            IndexExpressionAst InvokeMemberExpressionAst MemberExpressionAst MergingRedirectionAst NamedAttributeArgumentAst
            NamedBlockAst ParamBlockAst ParameterAst ParenExpressionAst PipelineAst PipelineChainAst ReturnStatementAst
            ScriptBlockAst ScriptBlockExpressionAst StatementBlockAst StringConstantExpressionAst SubExpressionAst
            SwitchStatementAst TernaryExpressionAst ThrowStatementAst TrapStatementAst TryStatementAst TypeConstraintAst
            TypeExpressionAst UnaryExpressionAst UsingStatementAst VariableExpressionAst WhileStatementAst");

        /// <summary>Parts of Windows that keep their state in the runspace, or in a service.</summary>
        public static readonly HashSet<string> Modules = Words(@"
            Microsoft.PowerShell.Core Microsoft.PowerShell.Management Microsoft.PowerShell.Security Microsoft.PowerShell.Utility
            Microsoft.PowerShell.Diagnostics Microsoft.PowerShell.LocalAccounts CimCmdlets DnsClient NetAdapter NetConnection
            NetSecurity NetTCPIP ScheduledTasks SmbShare Storage");

        public static readonly HashSet<string> Commands = Words(@"
            Export-ModuleMember Out-Default Out-Host Out-Null Set-StrictMode Where-Object mkdir

            Add-Content Clear-Content Clear-Item Clear-ItemProperty Convert-Path Copy-Item Copy-ItemProperty Get-ChildItem
            Get-ComputerInfo Get-Content Get-EventLog Get-HotFix Get-Item Get-ItemProperty Get-ItemPropertyValue Get-Location
            Get-PSDrive Get-Process Get-Service Get-TimeZone Get-WmiObject Invoke-WmiMethod Join-Path Limit-EventLog Move-Item
            Move-ItemProperty New-Item New-ItemProperty New-Service Pop-Location Push-Location Remove-Item Remove-ItemProperty
            Remove-Service Remove-WmiObject Rename-Computer Rename-Item Rename-ItemProperty Resolve-Path Restart-Service Resume-Service Set-Content
            Set-Item Set-ItemProperty Set-Location Set-Service Set-TimeZone Set-WmiInstance Split-Path Start-Process Start-Service
            Stop-Process Stop-Service Suspend-Service Test-Connection Test-Path Wait-Process Write-EventLog
            Clear-EventLog New-EventLog Remove-EventLog Remove-PSDrive

            Clear-Variable ConvertFrom-Csv ConvertFrom-Json ConvertFrom-StringData ConvertTo-Csv ConvertTo-Html
            ConvertTo-Json ConvertTo-Xml Export-Clixml Export-Csv Format-Hex Format-List Format-Table Format-Wide Get-Culture Get-Date
            Get-FileHash Get-Member Get-Random Get-UICulture Get-Unique Get-Variable Group-Object Import-Clixml Import-Csv Join-String
            Measure-Command Measure-Object New-Guid New-TemporaryFile New-TimeSpan New-Variable Out-File Out-String Remove-Variable
            Select-Object Select-String Select-Xml Set-Variable Sort-Object Start-Sleep Tee-Object Unblock-File Write-Debug Write-Error
            Write-Host Write-Information Write-Output Write-Progress Write-Verbose Write-Warning

            ConvertFrom-SecureString ConvertTo-SecureString Get-Acl Get-AuthenticodeSignature Get-ExecutionPolicy Set-Acl Get-WinEvent

            Get-CimAssociatedInstance Get-CimClass Get-CimInstance Invoke-CimMethod New-CimInstance Remove-CimInstance Set-CimInstance

            Add-LocalGroupMember Disable-LocalUser Enable-LocalUser Get-LocalGroup Get-LocalGroupMember Get-LocalUser New-LocalGroup
            New-LocalUser Remove-LocalGroup Remove-LocalGroupMember Remove-LocalUser Rename-LocalUser Set-LocalGroup Set-LocalUser

            Clear-DnsClientCache Get-DnsClient Get-DnsClientServerAddress Register-DnsClient Resolve-DnsName Set-DnsClient
            Set-DnsClientServerAddress Disable-NetAdapterBinding Enable-NetAdapterBinding Get-NetAdapter Get-NetAdapterBinding
            Get-NetConnectionProfile Set-NetConnectionProfile Get-NetIPAddress Get-NetIPInterface Get-NetRoute Get-NetTCPConnection
            New-NetIPAddress New-NetRoute Remove-NetIPAddress Remove-NetRoute Disable-NetFirewallRule Enable-NetFirewallRule
            Get-NetFirewallPortFilter Get-NetFirewallProfile Get-NetFirewallRule New-NetFirewallRule Remove-NetFirewallRule
            Set-NetFirewallProfile Set-NetFirewallRule Find-NetRoute Get-DnsClientGlobalSetting Get-NetUDPEndpoint Set-DnsClientGlobalSetting

            Disable-ScheduledTask Enable-ScheduledTask Get-ScheduledTask Get-ScheduledTaskInfo New-ScheduledTask New-ScheduledTaskAction
            New-ScheduledTaskPrincipal New-ScheduledTaskSettingsSet New-ScheduledTaskTrigger Register-ScheduledTask Set-ScheduledTask
            Start-ScheduledTask Stop-ScheduledTask Unregister-ScheduledTask

            Block-SmbShareAccess Get-SmbShare Get-SmbShareAccess Grant-SmbShareAccess New-SmbShare Remove-SmbShare Revoke-SmbShareAccess
            Set-SmbShare Unblock-SmbShareAccess Clear-Disk Dismount-DiskImage Format-Volume Get-Disk Get-DiskImage Get-Partition
            Get-PartitionSupportedSize Get-PhysicalDisk Get-VirtualDisk Get-Volume Initialize-Disk Mount-DiskImage New-Partition
            Remove-Partition Resize-Partition Set-Disk Set-Partition Set-Volume");

        public static readonly HashSet<string> WebCommands = Words("Invoke-RestMethod Invoke-WebRequest");

        /// <summary>Commands that give a new object.</summary>
        public static readonly HashSet<string> Makers = Words("ConvertFrom-Csv ConvertFrom-Json Import-Csv New-Object");

        /// <summary>One object serves every runspace of a process.</summary>
        public static readonly HashSet<string> SharedVariables = Words("PSSessionOption PSStyle");

        /// <summary>Their values outlive a task, unless it has made their object.</summary>
        public static readonly HashSet<string> SharedProperties = Words("PSTypeNames ServicePoint TypeNames");

        public static readonly HashSet<string> EngineVariables = Words("ExecutionContext Host PSCmdlet");

        /// <summary>
        /// Without "System.". A type may be named and constructed. `Type::Member` may be read or called, `Type::*` stands for all
        /// of those, and `Type::Member=` may be set. The system's enums and exceptions need no entry.
        /// </summary>
        public static readonly HashSet<string> Types = WithTheirTypes(@"
            Alias AllowEmptyCollection AllowEmptyString AllowNull CmdletBinding OutputType Parameter SupportsWildcards ValidateCount
            ValidateLength ValidateNotNull ValidateNotNullOrEmpty ValidatePattern ValidateRange ValidateScript ValidateSet
            Diagnostics.CodeAnalysis.SuppressMessage Diagnostics.CodeAnalysis.SuppressMessageAttribute

            array::* bigint::* bool::* Boolean::* byte::* char::* datetime::* DateTimeOffset::* decimal::* double::* Enum::* float::* guid::*
            int::* Int16::* Int32::* Int64::* IntPtr::* long::* object::* sbyte::* Single::* string::* timespan::* UInt16::* UInt32::* UInt64::*
            UIntPtr::* uri::* version::* BitConverter::* Convert::* Math::* StringComparer::* TimeZoneInfo::* Tuple::* hashtable
            Nullable ordered ref Random switch UriBuilder ValueType void xml DBNull::Value GC::Collect GC::WaitForPendingFinalizers

            pscredential::Empty pscustomobject psobject scriptblock securestring Security.SecureString NullString::Value
            Management.Automation.ErrorRecord Management.Automation.ErrorDetails Management.Automation.Language.NullString::Value
            Management.Automation.PSCredential::Empty Management.Automation.PSCustomObject Management.Automation.PSObject
            Management.Automation.ScriptBlock Management.Automation.SwitchParameter Management.Automation.WildcardPattern::* WildcardPattern::*
            Management.Automation.CommandInfo Management.Automation.Language.CodeGeneration::*

            Collections.ArrayList Collections.DictionaryEntry Collections.Hashtable Collections.ICollection Collections.IDictionary
            Collections.IEnumerable Collections.IList Collections.Queue Collections.SortedList Collections.Stack
            Collections.Generic.Dictionary Collections.Generic.HashSet Collections.Generic.IEnumerable Collections.Generic.KeyValuePair
            Collections.Generic.List Collections.Generic.Queue Collections.Generic.SortedDictionary Collections.Generic.SortedSet
            Collections.Generic.Stack Collections.Specialized.OrderedDictionary Linq.Enumerable::*

            Console::Error Console::In Console::InputEncoding Console::InputEncoding= Console::Out Console::OutputEncoding
            Console::OpenStandardError Console::OpenStandardInput Console::OpenStandardOutput Console::OutputEncoding= Console::Write Console::WriteLine

            Environment::CurrentDirectory Environment::CurrentDirectory= Environment::Exit Environment::ExpandEnvironmentVariables
            Environment::GetEnvironmentVariable Environment::GetEnvironmentVariables Environment::GetFolderPath Environment::GetLogicalDrives
            Environment::Is64BitOperatingSystem Environment::Is64BitProcess Environment::MachineName Environment::NewLine
            Environment::OSVersion Environment::ProcessorCount Environment::SetEnvironmentVariable Environment::SystemDirectory
            Environment::TickCount Environment::UserDomainName Environment::UserInteractive Environment::UserName Environment::Version

            cultureinfo::CurrentCulture cultureinfo::CurrentUICulture cultureinfo::GetCultureInfo cultureinfo::GetCultures cultureinfo::InvariantCulture
            Globalization.CultureInfo::CurrentCulture Globalization.CultureInfo::CurrentUICulture Globalization.CultureInfo::GetCultureInfo
            Globalization.CultureInfo::GetCultures Globalization.CultureInfo::InvariantCulture Globalization.RegionInfo

            regex::* Text.RegularExpressions.Regex::* Text.StringBuilder Text.ASCIIEncoding Text.UnicodeEncoding Text.UTF8Encoding
            Text.Encoding::ASCII Text.Encoding::BigEndianUnicode Text.Encoding::Convert Text.Encoding::Default Text.Encoding::GetEncoding
            Text.Encoding::GetEncodings Text.Encoding::Unicode Text.Encoding::UTF32 Text.Encoding::UTF8

            IO.BinaryReader IO.BinaryWriter IO.Directory::* IO.DirectoryInfo IO.DriveInfo::* IO.File::* IO.FileInfo IO.FileStream
            IO.FileSystemInfo IO.MemoryStream IO.Path::* IO.Stream IO.StreamReader IO.StreamWriter IO.StringReader IO.StringWriter
            IO.Compression.GZipStream IO.FileSystemAclExtensions::*

            Xml.XmlAttribute Xml.XmlConvert::* Xml.XmlDocument Xml.XmlElement Xml.XmlNamespaceManager Xml.XmlNode Xml.XmlWriter::Create Xml.XmlWriterSettings

            Diagnostics.FileVersionInfo::* Diagnostics.Process::GetCurrentProcess Diagnostics.Process::GetProcessById
            Diagnostics.Process::GetProcesses Diagnostics.Process::GetProcessesByName Diagnostics.Process::Start Diagnostics.ProcessStartInfo Diagnostics.Stopwatch::*
            Diagnostics.EventLog::LogNameFromSourceName Diagnostics.EventLog::SourceExists
            Threading.Thread::Sleep Runtime.InteropServices.Marshal::GetLastWin32Error ciminstance wmi wmiclass

            ipaddress::* Net.IPAddress::* Net.Dns::GetHostAddresses Net.Dns::GetHostByName Net.Dns::GetHostEntry Net.Dns::GetHostName
            Net.NetworkCredential Net.NetworkInformation.IPGlobalProperties::GetIPGlobalProperties
            Net.NetworkInformation.NetworkInterface::GetAllNetworkInterfaces Net.Sockets.TcpClient Net.WebUtility::*

            Microsoft.Win32.Registry::* Microsoft.Win32.RegistryAclExtensions::* Microsoft.Win32.RegistryKey::OpenBaseKey

            Security.AccessControl.CommonAce Security.AccessControl.DirectorySecurity Security.AccessControl.FileSecurity
            Security.AccessControl.FileSystemAccessRule Security.AccessControl.FileSystemAuditRule Security.AccessControl.RawAcl
            Security.AccessControl.RawSecurityDescriptor Security.AccessControl.RegistryAccessRule Security.AccessControl.RegistryAuditRule
            Security.AccessControl.NativeObjectSecurity Security.AccessControl.RegistrySecurity
            Security.Principal.IdentityReference Security.Principal.NTAccount Security.Principal.SecurityIdentifier
            Security.Principal.WindowsIdentity::GetCurrent Security.Principal.WindowsPrincipal

            Security.Cryptography.HashAlgorithm::Create Security.Cryptography.HMACSHA256 Security.Cryptography.MD5::Create
            Security.Cryptography.MD5CryptoServiceProvider Security.Cryptography.RandomNumberGenerator::Create Security.Cryptography.SHA1::Create
            Security.Cryptography.SHA1CryptoServiceProvider Security.Cryptography.SHA256::Create Security.Cryptography.SHA256CryptoServiceProvider
            Security.Cryptography.SHA384::Create Security.Cryptography.SHA384CryptoServiceProvider Security.Cryptography.SHA512::Create
            Security.Cryptography.SHA512CryptoServiceProvider Security.Cryptography.X509Certificates.X509Certificate
            Security.Cryptography.X509Certificates.X509Certificate2 Security.Cryptography.X509Certificates.X509Certificate2Collection
            Security.Cryptography.X509Certificates.X509BasicConstraintsExtension Security.Cryptography.X509Certificates.X509KeyUsageExtension
            Security.Cryptography.X509Certificates.X509EnhancedKeyUsageExtension Security.Cryptography.X509Certificates.X509Store
            Security.Cryptography.X509Certificates.X509SubjectKeyIdentifierExtension

            Net.CredentialCache::DefaultCredentials Net.FtpWebRequest Net.HttpWebRequest Net.HttpWebResponse Net.ServicePointManager::SecurityProtocol
            Net.ServicePointManager::SecurityProtocol= Net.WebHeaderCollection Net.WebProxy Net.WebRequest::Create Net.WebResponse
            Net.WebRequestMethods+Ftp::* Net.WebRequestMethods+Http::*");

        /// <summary>Naming one counts as making web requests.</summary>
        public static readonly HashSet<string> WebTypes = Words("Net.FtpWebRequest Net.HttpWebRequest Net.ServicePointManager Net.WebClient Net.WebRequest");

        /// <summary>
        /// By name alone, so each must be harmless on every object that a script can get. That rules out the names
        /// that reflection has too, such as Invoke, GetValue and SetValue, and whatever goes on in the background.
        /// </summary>
        public static readonly HashSet<string> Methods = Words(@"
            CompareTo Equals GetHashCode GetType ToString Where

            Contains EndsWith IndexOf IndexOfAny Insert LastIndexOf Normalize PadLeft PadRight Remove Replace Split StartsWith Substring
            ToCharArray ToLower ToLowerInvariant ToTitleCase ToUpper ToUpperInvariant Trim TrimEnd TrimStart Append AppendChar AppendFormat AppendLine
            IsMatch Match Matches NextMatch GetByteCount GetBytes GetChars GetEncoding GetPreamble GetString

            Add AddRange Clear Clone ContainsKey ContainsValue CopyTo Dequeue Enqueue ExceptWith Exists Find FindAll Get GetEnumerator GetRange
            IntersectWith IsSubsetOf IsSupersetOf Item MoveNext Peek Pop Push RemoveAll RemoveAt RemoveRange Reverse Set SetEquals Sort ToArray
            TryGetValue UnionWith GetEnumValues GetKeyList GetValueList HasFlag Next NextBytes ToInt32 ToInt64

            AddDays AddHours AddMilliseconds AddMinutes AddMonths AddSeconds AddTicks AddYears GetUtcOffset Subtract ToFileTime ToFileTimeUtc
            ToLocalTime ToLongDateString ToLongTimeString ToShortDateString ToShortTimeString ToUniversalTime ToUnixTimeMilliseconds ToUnixTimeSeconds

            AppendText Close Create CreateText CreateSubdirectory Delete Dispose EnumerateDirectories EnumerateFiles EnumerateFileSystemInfos Flush GetDirectories
            GetFiles GetFileSystemInfos MoveTo Open OpenRead OpenText OpenWrite Read ReadByte ReadBytes ReadLine ReadToEnd Refresh Seek SetLength
            Write WriteByte WriteLine

            AddNamespace AppendChild CloneNode CreateAttribute CreateComment CreateElement CreateTextNode CreateXmlDeclaration GetAttribute
            GetElementsByTagName HasAttribute ImportNode InsertAfter InsertBefore Load LoadXml RemoveAttribute RemoveChild ReplaceChild Save
            SelectNodes SelectSingleNode SetAttribute SetAttributeNode GetNamedItem

            CreateSubKey DeleteSubKey DeleteSubKeyTree DeleteValue GetSubKeyNames GetValueKind GetValueNames OpenSubKey

            AccessRuleFactory AddAccessRule AddAuditRule GetAccessControl GetAccessRules GetAuditRules GetBinaryForm GetGroup GetOwner GetSecurityDescriptorSddlForm
            IsInRole IsWellKnown PurgeAccessRules PurgeAuditRules RemoveAccessRule RemoveAccessRuleAll RemoveAccessRuleSpecific RemoveAuditRule
            RemoveAuditRuleSpecific SetAccessControl SetAccessRule SetAccessRuleProtection SetAuditRule SetGroup SetOwner
            SetSecurityDescriptorSddlForm Translate ComputeHash Export GetNameInfo GetNetworkCredential Import MakeReadOnly
            Format GetCertHash GetPublicKey GetRawCertData

            Continue Kill Pause Put Reset Restart Start Stop WaitForExit WaitForStatus

            Connect DownloadFile DownloadString GetActiveTcpConnections GetActiveTcpListeners GetAddressBytes GetIPProperties GetPhysicalAddress
            GetIPv4Properties GetIPv6Properties GetRequestStream GetResponse GetResponseStream GetStream

            GetResolvedProviderPathFromPSPath GetUnresolvedProviderPathFromPSPath SetShouldExit ShouldProcess ThrowTerminatingError
            WriteDebug WriteError WriteObject WriteVerbose WriteWarning

            Debug Deprecate ExitJson FailJson Info LogEvent Warn");

        /// <summary>Names that `ForEach-Object Name` may give, besides methods.</summary>
        public static readonly HashSet<string> Properties = Words("BaseName Count DisplayName FullName Id Key Keys Length Line Message Name Path ProcessName Status Value Values");

        private static HashSet<string> Words(string text)
        {
            return new HashSet<string>(text.Split((char[])null, StringSplitOptions.RemoveEmptyEntries), StringComparer.OrdinalIgnoreCase);
        }

        private static HashSet<string> WithTheirTypes(string text)
        {
            HashSet<string> entries = Words(text);
            foreach (string entry in new List<string>(entries))
                entries.Add(entry.Split(':')[0]);
            return entries;
        }
    }
}
