using System;
using System.Collections.Generic;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;

namespace Winvoke.Check
{
    /// <summary>C# can do anything, so only ours and reviewed texts share a process. This names a text, and its types.</summary>
    internal sealed class CSharpText
    {
        private static readonly Regex Declaration = new Regex(
            @"^[ \t]*(?:namespace\s+(?<space>[\w.]+)|(?:[a-z]+ )*(?:class|struct|enum|interface)\s+(?<type>\w+)|//TypeAccelerator -Name (?<alias>\S+))", RegexOptions.Multiline);

        /// <summary>Full names and accelerators. A nested type counts as one of its namespace.</summary>
        public readonly HashSet<string> Types = new HashSet<string>(StringComparer.OrdinalIgnoreCase);
        /// <summary>The same whatever the line ends and indentation.</summary>
        public readonly string Hash;

        public CSharpText(string text)
        {
            string space = "";
            foreach (Match match in Declaration.Matches(text))
            {
                if (match.Groups["space"].Success)
                    space = match.Groups["space"].Value + ".";
                else if (match.Groups["alias"].Success)
                    Types.Add(match.Groups["alias"].Value);
                else
                    Types.Add(space + match.Groups["type"].Value);
            }
            Hash = HashOf(string.Join("\n", text.Split('\n').Select(line => line.Trim()).Where(line => line != ""))).Substring(0, 16);
        }

        public Finding ToFinding(int line)
        {
            return new Finding { Kind = "C#", Name = Hash, Line = line, CSharp = this };
        }

        public static string HashOf(string text)
        {
            using (SHA256 sha = SHA256.Create())
                return BitConverter.ToString(sha.ComputeHash(Encoding.UTF8.GetBytes(text))).Replace("-", "").ToLowerInvariant();
        }
    }
}
