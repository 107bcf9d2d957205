import dataclasses, math
import cv2
import numpy as np
import scipy.fft as F
from sparse_tracker_ros.algorithms.base import Algorithm, AlgorithmSettings, Estimate
from sparse_tracker_ros.algorithms.colour_model import ColourModel, colour_bins
from sparse_tracker_ros.jit import kernel
from sparse_tracker_ros.settings import setting
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.gradients import hog
f4=np.float32

@dataclasses.dataclass(frozen=True)
class S(AlgorithmSettings):
    N: int = setting(40,"x",8,100)
    window: float = setting(4.5,"x",0.,100.)
    learning_rate: float = setting(.02,"x",0.,1.)
    sig: float = setting(1/16,"x",0.,1.)
    keep: float = setting(.7,"x",0.,1.)
    mask: float = setting(1.25,"x",0.,9.)
    pca: int = setting(12,"x",1,31)
    col: float = setting(1.,"x",0.,9.)
    lik: float = setting(2.,"x",0.,9.)
    hist: float = setting(.5,"x",0.,1.)
    add: float = setting(0.,"x",0.,9.)
    crate: float = setting(.04,"x",0.,1.)
    g0: float = setting(1.,"x",0.,100.)
    g1: float = setting(10.,"x",0.,100.)
    iters: int = setting(2,"x",1,9)
    warm: float = setting(1.,"x",0.,1.)
    redo: float = setting(2.,"x",0.,100.)
    fresh: bool = setting(False,"x")
    stretch: float = setting(1.,"x",0.,1.)
    noise: float = setting(.1,"x",0.,1e9)
    greyhist: bool = setting(False,"x")
    taper: float = setting(1.,"x",0.,9.)
    cfloor: float = setting(10.,"x",0.,900.)
    chroma: float = setting(3.,"x",0.,900.)
    early: float = setting(1.,"x",0.,9.)
    prior: float = setting(0.,"x",0.,9.)
    cmask: float = setting(0.,"x",0.,9.)

@kernel
def _step(x, y, g, h, gamma, T):
    C,n=x.shape
    f=np.empty_like(x); sxx=np.zeros(n,np.float32); dot=np.zeros(n,np.complex64)
    for c in range(C):
        for i in range(n):
            r=g[c,i]-h[c,i]*np.float32(1/gamma)
            f[c,i]=r
            sxx[i]+=x[c,i].real**2+x[c,i].imag**2
            dot[i]+=np.conj(x[c,i])*r
    for i in range(n): dot[i]=(y[i]-dot[i])*np.float32(1/(sxx[i]+T*gamma))
    for c in range(C):
        for i in range(n): f[c,i]+=x[c,i]*dot[i]
    return f

class SparseCf(Algorithm):
    presets={"tuned":S()}
    def __init__(s,p,random,frame,region):
        s.p=p; N=p.N
        a=min(max((region.width/region.height)**(p.stretch/2),.5),2)
        s.tw,s.th=N/p.window*a,N/p.window/a
        w=np.hanning(N+2)[1:-1]**p.taper; s.win=np.outer(w,w).astype(f4)
        k=s.k=np.fft.fftfreq(N,1/N); s.kx=np.arange(N//2+1)
        sg=N/p.window*p.sig
        s.y=F.rfft2(np.exp(-.5*(k[:,None]**2+k**2)/sg**2)).real.astype(f4).ravel()
        u=abs(np.arange(N)-(N-1)/2)
        s.inside=(u[:,None]<=s.th*p.mask/2)&(u<=s.tw*p.mask/2)
        ys,xs=np.nonzero(s.inside); s.sl=(slice(None),slice(ys.min(),ys.max()+1),slice(xs.min(),xs.max()+1))
        ys=np.arange(ys.min(),ys.max()+1); xs=np.arange(xs.min(),xs.max()+1)
        s.Fy=np.exp(-2j*np.pi/N*np.outer(k,ys)).astype(np.complex64)
        s.Fx=np.exp(-2j*np.pi/N*np.outer(xs,s.kx)).astype(np.complex64)
        s.Iy=np.ascontiguousarray(s.Fy.conj().T); wt=np.where((s.kx==0)|(s.kx==N//2),1,2)/N/N
        s.Ix=np.ascontiguousarray((s.Fx.conj()*wt).T.astype(np.complex64))
        u=(np.arange(2*N)-N)/2; s.prior=(1/(1+p.prior*(u[:,None]**2+u**2)/(N/p.window)**2)).astype(f4)
        s.centre=((-1.)**(k[:,None]+s.kx)).astype(f4)*4; s.centre[N//2]=0; s.centre[:,-1]=0
        s.P=None; s.cm=None; s.f=None; s.n=0; s.usecol=frame.colour or p.greyhist
        s.look(frame,region); s.learn(frame,region)
    def look(s,frame,r):
        p=s.p;N=p.N
        px=frame.sample(r.scaled(N/s.tw,N/s.th),4*N,4*N)
        half=cv2.resize(px.reshape(-1,4*N),None,fx=.5,fy=.5,interpolation=cv2.INTER_AREA)
        c=cv2.resize(half,None,fx=.5,fy=.5,interpolation=cv2.INTER_AREA).reshape(-1,N*N)
        s.bins=colour_bins(half.reshape(-1,2*N,2*N))
        if s.cm is None: s.cm=ColourModel(s.bins,Box.around(N,N,2*s.tw,2*s.th))
        s.L=s.cm.likelihood(s.bins)
        h=hog(px,4,p.noise).reshape(31,-1)
        w=s.win.ravel()
        if s.P is None:
            s.P=np.ascontiguousarray(np.linalg.eigh(np.cov(h*w))[1][:,::-1][:,:p.pca].T.astype(f4))
        hr=h.ravel(); parts=[(s.P*f4(math.sqrt(h.size/(hr@hr+1e-3))))@h]
        if len(c)==3: c=np.array([[1/3,1/3,1/3],[0,-p.chroma/2,p.chroma/2],[p.chroma/2,-p.chroma/4,-p.chroma/4]],f4)@c
        c=c-(c@w/w.sum())[:,None]; cr=c.ravel()
        parts.append(c*f4(p.col*math.sqrt(len(c))/math.sqrt(cr@cr/N/N+p.cfloor**2)))
        if p.lik and s.usecol:
            l=cv2.resize(s.L,(N,N),interpolation=cv2.INTER_AREA).reshape(1,-1); parts.append((l-l.mean())*f4(p.lik))
        s.X=F.rfft2((np.concatenate(parts)*w).reshape(-1,N,N)); s.at=r
    def once(s,frame,r):
        p=s.p;N=p.N; s.look(frame,r)
        R=(s.f.conj()*s.X).sum(0)*s.centre
        Z=np.zeros((2*N,N+1),np.complex64); Z[:N//2,:N//2+1]=R[:N//2]; Z[-N//2:,:N//2+1]=R[N//2:]
        r0=resp=F.irfft2(Z)
        if s.usecol and (p.hist or p.add):
            L=cv2.blur(s.L,(2*round(s.tw),2*round(s.th)),borderType=cv2.BORDER_CONSTANT)
            resp=r0*(1-p.hist+L*f4(p.hist/(L.max()+1e-6)))
            if p.add: resp=resp+f4(p.add)*L
        if p.prior: resp=resp*s.prior
        s.resp=resp
        y,x=divmod(int(resp[2:-2,2:-2].argmax()),2*N-4); y+=2;x+=2
        j,i=divmod(int(r0[y-1:y+2,x-1:x+2].argmax()),3); y+=j-1;x+=i-1
        def par(a,b,c):
            d=2*b-a-c
            return min(max(.5*(c-a)/d,-.5),.5) if d>1e-9 else 0.
        dx=(x-N+par(*r0[y,x-1:x+2].tolist()))/2; dy=(y-N+par(*r0[y-1:y+2,x].tolist()))/2
        if r0[y,x]<1e-4: dx=dy=0.
        s.d=dx,dy
        return Estimate(r.moved(dx*r.width/s.tw,dy*r.height/s.th),float(r0[y,x]))
    def locate(s,frame,around):
        e=s.once(frame,around)
        if max(map(abs,s.d))>s.p.redo: e=s.once(frame,e.region)
        return e
    def learn(s,frame,r):
        p=s.p;N=p.N; first=s.f is None
        if first: s.d=0,0
        elif p.fresh: s.look(frame,r); s.d=0,0
        dx,dy=s.d
        X=s.X*np.outer(np.exp(2j*np.pi/N*dy*s.k),np.exp(2j*np.pi/N*dx*s.kx)).astype(np.complex64)
        C=len(X); x=X.reshape(C,-1); h=np.zeros_like(x); g=h if first or not p.warm else s.f.reshape(C,-1)*f4(p.warm); ga=p.g0
        for it in range(p.iters):
            f=_step(x,s.y,g,h,ga,float(N*N))
            v=(f+h/f4(ga)) if it else f
            sp=(s.Iy@(v.reshape(C*N,-1)@s.Ix).reshape(C,N,-1)).real
            e=(sp*sp).sum(0)
            if p.keep<1:
                kk=int(e.size*(1-p.keep)); sp=sp*(e>=np.partition(e.ravel(),kk)[kk])
            g=((s.Fy@sp.astype(np.complex64)).reshape(C*N,-1)@s.Fx).reshape(C,-1)
            if it<p.iters-1: h=h+f4(ga)*(f-g); ga=min(ga*p.g1,100.)
        g=g.reshape(X.shape); s.n+=1
        s.f=g if first else s.f+f4(max(p.learning_rate,p.early/(s.n+3)))*(g-s.f)
        if not first: s.cm.learn(s.bins,Box.around(N+2*dx,N+2*dy,2*s.tw,2*s.th),p.crate)
    def draw(s):
        return cv2.applyColorMap(cv2.normalize(s.resp,None,0,255,cv2.NORM_MINMAX,cv2.CV_8U),cv2.COLORMAP_VIRIDIS)
