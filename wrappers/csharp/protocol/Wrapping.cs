using System;
using System.Collections.Generic;

namespace Winvoke.Worker
{
    /// <summary>Stands between a request and its module. A worker compiles one on first use, and keeps it.</summary>
    public interface IWrapper
    {
        /// <summary>Returns the reply.</summary>
        Dictionary<string, object> Run(Dictionary<string, object> options, Manifest inner);
    }

    /// <summary>A wrapper whose work goes on after its reply.</summary>
    public interface ISettling
    {
        /// <summary>Finishes that work, since a request follows that goes elsewhere.</summary>
        void Settle();
    }

    /// <summary>A wrapper that can do some of its work ahead of need.</summary>
    public interface IPreparing
    {
        void Prepare();
    }

    /// <summary>Fails the task with just this message. The worker stays.</summary>
    public class WrapperException : Exception
    {
        public WrapperException(string message) : base(message)
        {
        }
    }

    /// <summary>A wrapper as a request names it.</summary>
    internal sealed class Wrapping
    {
        public string ClassName;
        /// <summary>The last one holds the class.</summary>
        public List<Source> Assemblies;
        public Dictionary<string, object> Options;

        public static Wrapping Read(object json, Dictionary<string, Source> known)
        {
            Dictionary<string, object> fields = (Dictionary<string, object>)json;
            return new Wrapping
            {
                ClassName = (string)fields["class"],
                Assemblies = Source.ReadAll(fields["assemblies"], known),
                Options = (Dictionary<string, object>)fields["options"],
            };
        }

        public object ToJson(Converter<Source, object> describe)
        {
            return new Dictionary<string, object>
            {
                { "class", ClassName }, { "assemblies", Assemblies.ConvertAll(describe) }, { "options", Options },
            };
        }
    }
}
